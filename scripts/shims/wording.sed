# SPDX-License-Identifier: GPL-2.0
#
# Some configure scripts search a failed trial's messages for GCC's words. Add
# those below clang's. kerncov does not pass these lines on to the user.
/error: /!b
h
s/.*error: .* type \('[^']*'\) that is never completed.*/storage size of \1 isn't known/
s/.*error: variable has incomplete type \('[^']*'\).*/storage size of \1 isn't known/
s/.*error: no member named \('[^']*'\) in \('[^']*'\).*/\2 has no member named \1/
s/.*error: field designator \('[^']*'\) does not .* type \('[^']*'\).*/\2 has no member named \1/
s/.*error: call to undeclared function \('[^']*'\).*/implicit declaration of function \1/
s/.*error: '\([^']*\)' file not found.*/\1: No such file or directory/
T
s/^/in GCC's words: /
H
g

# SPDX-License-Identifier: GPL-2.0
# "suites" needs KUnit, and few tests need "vast" or "linger", so they are built only on request.
NAMES ?= one two wide failing quirks decide fake fault die race
obj-m += $(NAMES:=.o)
one-y := driver.o hit.o
two-y := driver.o hit.o
race-y := racer.o raced.o

GCOV_PROFILE_fake.o := n
GCOV_PROFILE_fault.o := n
GCOV_PROFILE_die.o := n
GCOV_PROFILE_racer.o := n
GCOV_PROFILE_vast.o := n

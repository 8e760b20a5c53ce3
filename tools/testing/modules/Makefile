# SPDX-License-Identifier: GPL-2.0
obj-m += one.o two.o wide.o failing.o quirks.o fake.o fault.o
one-y := driver.o hit.o
two-y := driver.o hit.o

GCOV_PROFILE_fake.o := n
GCOV_PROFILE_fault.o := n

# SPDX-License-Identifier: GPL-2.0
obj-m += rpn.o
rpn-y := device.o eval.o

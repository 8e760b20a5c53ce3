/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of tally.py have the first, and call the second, which does not return. */
unsigned int tally_run(unsigned int run);
unsigned int tally_stop(unsigned int s);

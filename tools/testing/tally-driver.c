// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the functions of tally.py in user space, as often as its argument says.
 * Prints how many runs it takes to reach the last that stopped, then the tallies.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "modules/tally-driver.h"

#define ROOM	32768

long tally_lines[ROOM], tally_branches[ROOM], tally_stops[ROOM];
static jmp_buf next_run;

unsigned int tally_stop(unsigned int s)
{
	longjmp(next_run, 1);
}

static void print(const long *tally)
{
	for (int i = 0; i < ROOM; i++)
		printf("%ld ", tally[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	static unsigned int run, stopped;

	for (run = 0; run < strtoul(argv[1], NULL, 10); run++) {
		if (setjmp(next_run))
			stopped = run + 1;
		else
			tally_run(run);
	}
	printf("%u\n", stopped);
	print(tally_lines);
	print(tally_branches);
	print(tally_stops);
	return 0;
}

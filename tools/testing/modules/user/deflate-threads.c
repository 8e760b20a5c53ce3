// SPDX-License-Identifier: GPL-2.0
/*
 * deflate-threads N: compress a fixed text with the kernel's zlib, in each of N threads.
 * Print the nanoseconds that took, and the sum of all counters that clang's callbacks named.
 *
 * It is also a runtime for the plugin's per-CPU counters, with a thread for a CPU.
 */
#include <asm/prctl.h>
#include <err.h>
#include <linux/kerncov_counters.h>
#include <linux/zlib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS	8
#define MAX_COUNTERS	0x8000
#define TEXT_SIZE	0x20000
#define ROUNDS		16

static unsigned long long copies[MAX_THREADS][MAX_COUNTERS], sum;
static unsigned char text[TEXT_SIZE];
static void (*writeouts[4])(void);
static unsigned int nr_writeouts, nr_copied;
static struct kerncov_piece *pieces;

void llvm_gcov_init(void (*writeout)(void), void (*reset)(void))
{
	writeouts[nr_writeouts++] = writeout;
}

void kerncov_gcda_pieces(struct kerncov_piece *first)
{
	pieces = first;
}

void llvm_gcda_emit_arcs(unsigned int count, unsigned long long *counters)
{
	while (count--)
		sum += counters[count];
}

/* No unit of zlib has a second piece. */
void llvm_gcda_end_file(void)
{
	if (pieces) {
		pieces->base = nr_copied * sizeof(**copies);
		nr_copied += pieces->count;
	}
}

static void write_out(void)
{
	for (unsigned int i = 0; i < nr_writeouts; i++)
		writeouts[i]();
}

static void *compress(void *copy)
{
	static __thread unsigned char packed[TEXT_SIZE];
	struct z_stream_s stream = {};

	if (syscall(SYS_arch_prctl, ARCH_SET_GS, copy))
		err(1, "arch_prctl");
	stream.workspace = calloc(1, zlib_deflate_workspacesize(MAX_WBITS, MAX_MEM_LEVEL));
	for (int round = 0; round < ROUNDS; round++) {
		stream.next_in = text;
		stream.next_out = packed;
		stream.avail_in = TEXT_SIZE;
		stream.avail_out = TEXT_SIZE;
		if (zlib_deflateInit(&stream, 6) || zlib_deflate(&stream, Z_FINISH) != Z_STREAM_END)
			errx(1, "zlib failed");
	}
	free(stream.workspace);
	return NULL;
}

int main(int argc, char **argv)
{
	const long nr_threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t threads[MAX_THREADS];
	struct timespec start, end;
	unsigned int seed = 1;

	if (nr_threads < 1 || nr_threads > MAX_THREADS)
		errx(2, "usage: deflate-threads 1-%d", MAX_THREADS);
	for (size_t i = 0; i < sizeof(text); i++) {
		seed = seed * 69069 + 1;
		text[i] = 'a' + (seed >> 28);
	}
	write_out();
	/* The first use fills zlib's tables. */
	compress(copies[0]);

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < nr_threads; i++)
		pthread_create(&threads[i], NULL, compress, copies[i]);
	for (long i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);

	write_out();
	for (size_t i = 0; i < sizeof(copies) / sizeof(**copies); i++)
		sum += copies[i / MAX_COUNTERS][i % MAX_COUNTERS];
	printf("%ld %llu\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec,
	       sum);
	return 0;
}

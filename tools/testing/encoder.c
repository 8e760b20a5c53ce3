// SPDX-License-Identifier: GPL-2.0
/*
 * Make random units from a seed, and write each as N.gcda through compiler-rt
 * and as N.ours through our encoder.
 */
#include <linux/kerncov_gcda.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_FUNCTIONS	300
#define MAX_COUNTERS	40

/* <linux/kerncov.h> wants the kernel's names for the types. */
#define u32 __u32
#define u64 __u64
#include <linux/kerncov.h>

static __u32 random_word(void)
{
	return (__u32)mrand48();
}

/* Mostly small, but of every width up to 64 bits. */
static __u64 random_count(void)
{
	return ((__u64)random_word() << 32 | random_word()) >> (random_word() % 64);
}

static void make_unit(struct gcda_table *table, __u64 *counts)
{
	table->version = random_word() % 2 ? GCDA_VERSION_408 : GCDA_VERSION_B11;
	table->stamp = random_word();
	table->nr_functions = random_word() % (random_word() % 2 ? 3 : MAX_FUNCTIONS);
	table->nr_counters = 0;
	for (__u32 i = 0; i < table->nr_functions; i++) {
		struct gcda_function *fn = &table->functions[i];

		fn->ident = random_word();
		fn->checksum = random_word();
		fn->cfg_checksum = random_word();
		fn->nr_counters = random_word() % MAX_COUNTERS;
		for (__u32 j = 0; j < fn->nr_counters; j++)
			counts[table->nr_counters++] = random_count();
	}
}

static void write_theirs(const char *name, const struct gcda_table *table, __u64 *counts)
{
	llvm_gcda_start_file(name, table->version, table->stamp);
	for (__u32 i = 0; i < table->nr_functions; i++) {
		const struct gcda_function *fn = &table->functions[i];

		llvm_gcda_emit_function(fn->ident, fn->checksum, fn->cfg_checksum);
		llvm_gcda_emit_arcs(fn->nr_counters, counts);
		counts += fn->nr_counters;
	}
	llvm_gcda_summary_info();
	llvm_gcda_end_file();
}

/* The buffer has the exact size, so that AddressSanitizer checks kerncov_gcda_size() too. */
static int write_ours(const char *name, const struct gcda_table *table, const __u64 *counts)
{
	FILE *file = fopen(name, "wb");
	__u32 *out;

	if (!file)
		return -1;
	out = malloc(kerncov_gcda_size(table));
	kerncov_gcda_encode(table, counts, out);
	fwrite(out, 1, kerncov_gcda_size(table), file);
	free(out);
	return fclose(file);
}

int main(int argc, char **argv)
{
	struct gcda_table *table =
		malloc(sizeof(*table) + MAX_FUNCTIONS * sizeof(*table->functions));
	static __u64 counts[MAX_FUNCTIONS * MAX_COUNTERS];
	int failed = argc != 3;
	char name[32];

	srand48(failed ? 0 : strtol(argv[1], NULL, 10));
	for (long i = 0; !failed && i < strtol(argv[2], NULL, 10); i++) {
		make_unit(table, counts);
		snprintf(name, sizeof(name), "%ld.gcda", i);
		write_theirs(name, table, counts);
		snprintf(name, sizeof(name), "%ld.ours", i);
		failed = write_ours(name, table, counts);
	}
	free(table);
	return !!failed;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The whole report as JSON; Documentation/json.rst describes it. It is printed
 * as it goes, since a whole kernel as jansson's values would take a gigabyte,
 * and those cannot hold the upper half of the counts.
 */
#include "analysis/conditions.h"
#include "analysis/justify.h"
#include "lib/hash.h"
#include "lib/text.h"
#include "lib/version.h"
#include "report/json.h"
#include "report/outputs.h"
#include "work/work.h"

/* Bytes that are not UTF-8 become U+FFFD. */
void json_text(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (size_t len; *text; text += len ?: 1) {
		len = *text & 0x80 ? utf8_length(text) : 1;
		if (!len)
			fputs("\\ufffd", out);
		else if (len > 1)
			fwrite(text, 1, len, out);
		else if (*text == '\t')
			fputs_unlocked("\\t", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if (*text < ' ')
			fprintf(out, "\\u%04x", *text);
		else
			putc_unlocked(*text, out);
	}
	putc_unlocked('"', out);
}

void json_texts(FILE *out, const struct vec *texts)
{
	fputc('[', out);
	for (size_t i = 0; i < texts->len; i++) {
		fputs(COMMA(i), out);
		json_text(out, texts->at[i]);
	}
	fputc(']', out);
}

/* These three add a member to an object that has one already, unless the value is NULL or 0. */
void json_add_text(FILE *out, const char *key, const char *text)
{
	if (!text)
		return;
	fprintf(out, ",\"%s\":", key);
	json_text(out, text);
}

static void add_flag(FILE *out, const char *key, bool set)
{
	if (set)
		fprintf(out, ",\"%s\":true", key);
}

static void add_works(FILE *out, const char *key, __u64 set)
{
	if (!set)
		return;
	fprintf(out, ",\"%s\":[", key);
	for (; set; set &= set - 1)
		fprintf(out, "%d%c", __builtin_ctzll(set), set & (set - 1) ? ',' : ']');
}

/* For each of the work folders @built that has it, its index, its count and any target. */
static void add_work_counts(FILE *out, const struct work_count *counts, __u64 built)
{
	size_t written = 0;

	for (; counts && built; built &= built - 1) {
		const int work = __builtin_ctzll(built);

		if (!counts[work].built)
			continue;
		fprintf(out, "%s{\"work\":%d,\"count\":%llu", written++ ? "," : ",\"by_work\":[",
			work, counts[work].count);
		if (counts[work].to)
			fprintf(out, ",\"to\":%u", counts[work].to);
		fputc('}', out);
	}
	fputs(written ? "]" : "", out);
}

static void add_texts(FILE *out, const char *key, const struct vec *texts)
{
	fprintf(out, ",\n\"%s\":", key);
	json_texts(out, texts);
}

static void put_totals(FILE *out, const struct report *report, const struct totals *totals)
{
	fputs("\"totals\":{", out);
	for (int i = 0, written = 0; i < NR_MEASURES; i++) {
		if (report->cov->has[i])
			fprintf(out, "%s\"%s\":{\"hit\":%zu,\"all\":%zu}", COMMA(written++),
				measure_words[i].key, totals->of[i].hit, totals->of[i].all);
	}
	fputc('}', out);
}

static void put_function(FILE *out, const struct function *fn)
{
	const struct ratio lines = function_lines(fn, NULL);

	fprintf(out, "{\"line\":%u,\"last_line\":%u", fn->line, last_line_of(fn));
	json_add_text(out, "name", fn->name);
	fprintf(out, ",\"count\":%llu,\"lines\":{\"hit\":%zu,\"all\":%zu}", fn->count, lines.hit,
		lines.all);
	json_add_text(out, "excluded", fn->excluded);
	add_flag(out, "derived", fn->derived);
	add_flag(out, "inexact", fn->impossible);
}

/* Without their copies, of which a header's function can have thousands. */
void json_functions(FILE *out, const struct source *source)
{
	fputs("\"functions\":[", out);
	for (size_t i = 0; i < source->functions.len; i++) {
		fputs(COMMA(i), out);
		put_function(out, source->functions.at[i]);
		fputc('}', out);
	}
	fputc(']', out);
}

static void add_copies(FILE *out, const struct function *fn)
{
	fputs(",\"copies\":[", out);
	for (const struct function_copy *copy = fn->copies; copy; copy = copy->next) {
		fprintf(out, "{\"count\":%llu", copy->count);
		json_add_text(out, "unit", copy->unit);
		fputs(copy->next ? "}," : "}", out);
	}
	fputc(']', out);
}

static void add_branch_words(FILE *out, const struct line *line, __u32 index)
{
	const struct branch *branch = &line->branches[index];
	char *finding __scoped = branch_finding(line, index);

	fprintf(out, ",\"column\":%u", branch->words->column);
	json_add_text(out, "condition", branch->words->text);
	json_add_text(out, "macro", branch->words->macro);
	json_add_text(out, "outcome", *branch->label ? branch->label : "unmatched");
	json_add_text(out, "finding", finding);
}

/* @words: its source may be quoted. */
static void put_line(FILE *out, const struct line *line, const char *text, bool works, bool words)
{
	fprintf(out, "{\"line\":%u,\"count\":%llu", line->number, line->count);
	if (text)
		fprintf(out, ",\"hash\":%u", line_hash(text));
	if (line->stops)
		fprintf(out, ",\"stops\":%llu", line->stops);
	add_flag(out, "innermost", line->stops && line->stop_kind >= STOP_WAITING);
	add_work_counts(out, line->by_work, line->built_in);
	add_flag(out, "needs_fault", line->needs_fault);
	if (works) {
		add_works(out, "built_in", line->built_in);
		add_works(out, "ran_in", line->ran_in);
	}
	json_add_text(out, "excluded", line->excluded);
	json_add_text(out, "branches_excluded", line->branches_excluded);
	for (__u32 i = 0; i < line->nr_branches; i++) {
		const bool same = i && line->branches[i].fork == line->branches[i - 1].fork;

		fprintf(out, "%s{\"count\":%llu", same ? "," : i ? "],[" : ",\"branches\":[[",
			line->branches[i].count);
		if (line->branches[i].to)
			fprintf(out, ",\"to\":%u", line->branches[i].to);
		add_work_counts(out, line->branches[i].by_work, line->built_in);
		if (words && line->branches[i].words)
			add_branch_words(out, line, i);
		fputc('}', out);
	}
	fputs(line->nr_branches ? "]]}" : "}", out);
}

static void put_region(FILE *out, const struct region *region)
{
	fprintf(out, "{\"line\":%u,\"column\":%u,\"last_line\":%u,\"end_column\":%u,\"count\":%llu",
		region->line, region->column, region->last_line, region->end_column, region->count);
	add_flag(out, "in_macro", region->in_macro);
	json_add_text(out, "excluded", region->excluded);
	fputc('}', out);
}

static void put_finding(FILE *out, const struct finding *finding)
{
	fprintf(out, "{\"line\":%lu", finding->line);
	json_add_text(out, "call", finding->call);
	json_add_text(out, "text", finding->text);
	json_add_text(out, "replay", finding->replay);
	fputc('}', out);
}

static void put_test_lines(FILE *out, const struct test_lines *lines)
{
	fprintf(out, "{\"test\":%zu,\"ranges\":[", lines->test);
	for (size_t i = 0; i < lines->nr_ranges; i++)
		fprintf(out, "%s[%u,%u]", COMMA(i), lines->ranges[i].first, lines->ranges[i].last);
	fputs("]}", out);
}

/*
 * Lines get the hashes of their texts in @hashed, which may be empty. An excluded
 * file has no functions or decisions here, as they would give its text away.
 */
void json_counts(FILE *out, const struct report *report, const struct file *file,
		 const struct listing *hashed)
{
	const struct source *source = file->source;

	fputs("\"functions\":[", out);
	for (size_t i = 0; !source->excluded && i < source->functions.len; i++) {
		fprintf(out, "%s\n", COMMA(i));
		put_function(out, source->functions.at[i]);
		add_copies(out, source->functions.at[i]);
		fputc('}', out);
	}
	fputs("],\"lines\":[", out);
	for (size_t i = 0; i < source->nr_lines; i++) {
		fputs(i ? ",\n" : "\n", out);
		put_line(out, &source->lines[i], listing_line(hashed, source->lines[i].number),
			 report->cov->selection->works.len > 1, !source->excluded);
	}
	fputs("],\"regions\":[", out);
	for (size_t i = 0; i < source->regions.len; i++) {
		fprintf(out, "%s\n", COMMA(i));
		put_region(out, source->regions.at[i]);
	}
	fputs("],\"decisions\":[", out);
	for (size_t i = 0, written = 0; !source->excluded && i < source->decisions.len; i++) {
		const struct decision *decision = source->decisions.at[i];

		if (decision->branches)
			continue;
		fprintf(out, "%s\n", COMMA(written++));
		json_decision(out, decision);
	}
	fputs("],", out);
	json_justifications(out, file);
	fputs(",\"findings\":[", out);
	for (size_t i = 0; i < file->findings.len; i++) {
		fprintf(out, "%s\n", COMMA(i));
		put_finding(out, file->findings.at[i]);
	}
	fputs("],\"tests\":[", out);
	for (size_t i = 0; i < file->tests.len; i++) {
		fprintf(out, "%s\n", COMMA(i));
		put_test_lines(out, file->tests.at[i]);
	}
	fputc(']', out);
}

void json_file_summary(FILE *out, const struct report *report, const struct file *file)
{
	char *hash __scoped = file_sha256(source_text(file->source));
	char *beside __scoped = file_sha256(path_of("%s" JUSTIFY_SUFFIX, file->source->path));

	fputs("\"path\":", out);
	json_text(out, file->name);
	json_add_text(out, "name", short_name(report, file));
	json_add_text(out, "sha256", hash);
	json_add_text(out, "justify_sha256", beside);
	json_add_text(out, "excluded", file->source->excluded);
	add_flag(out, "derived", file->source->derived);
	add_flag(out, "described", file->source->described);
	fputc(',', out);
	put_totals(out, report, &file->totals);
}

/* A report is passed round more widely than a patch, which may have keys or private code. */
static bool may_show(const struct changed_file *changed, const struct patch_line *line)
{
	return changed->state != FILTERED && changed->state != NOT_C &&
	       !(changed->was_private && line->sign == '-');
}

static void put_patch_line(FILE *out, const struct changed_file *changed, size_t index)
{
	static const char *const verdicts[] = {
		[RAN] = "ran", [NEVER_RAN] = "never_ran", [NOT_COMPILED] = "not_compiled",
		[IS_EXCLUDED] = "excluded",
	};
	const struct patch_line *line = changed->patched->lines.at[index];

	fprintf(out, "\n{\"sign\":\"%c\",\"line\":%u", line->sign, line->number[AFTER]);
	json_add_text(out, "text", line->text);
	if (changed->added) {
		const struct added_line *added = &changed->added[index];
		char *finding __scoped = patch_finding(changed, index);

		json_add_text(out, "verdict", verdicts[added->verdict]);
		if (added->line)
			fprintf(out, ",\"count\":%llu", added->line->count);
		json_add_text(out, "finding", finding);
	}
	fputc('}', out);
}

static void add_patch(FILE *out, const struct report *report)
{
	static const char *const states[] = {
		[MEASURED] = "measured", [FILTERED] = "excluded", [UNMEASURED] = "not_measured",
		[NOT_C] = "not_c", [STALE] = "stale", [NOT_SHOWN] = "not_shown",
		[SUBMODULE] = "submodule",
	};

	fputs(",\n\"patch\":{", out);
	put_totals(out, report, &report->patch->totals);
	fputs(",\"files\":[", out);
	for (size_t i = 0; i < report->patch->nr_files; i++) {
		const struct changed_file *changed = &report->patch->files[i];

		fprintf(out, "%s\n{\"state\":\"%s\"", COMMA(i), states[changed->state]);
		json_add_text(out, "path", changed->patched->path[AFTER]);
		if (changed->file)
			fprintf(out, ",\"file\":%td", changed->file - report->files);
		fputc(',', out);
		put_totals(out, report, &changed->totals);
		fputs(",\"lines\":[", out);
		for (size_t n = 0, written = 0; n < changed->patched->lines.len; n++) {
			if (!may_show(changed, changed->patched->lines.at[n]))
				continue;
			fputs(COMMA(written++), out);
			put_patch_line(out, changed, n);
		}
		fputs("]}", out);
	}
	fputs("]}", out);
}

static void add_base(FILE *out, const struct report *report)
{
	fputs(",\n\"base\":{", out);
	put_totals(out, report, &report->base->totals);
	fputs(",\"losses\":[", out);
	for (size_t i = 0; i < report->base->losses.len; i++) {
		const struct loss *loss = report->base->losses.at[i];

		fprintf(out, "%s\n{\"name\":", COMMA(i));
		json_text(out, loss->name);
		if (loss->file)
			fprintf(out, ",\"file\":%td,\"line\":%u", loss->file - report->files,
				loss->line);
		json_add_text(out, "text", loss->text);
		fputc('}', out);
	}
	fputs("]}", out);
}

static void add_builds(FILE *out, const struct coverage *cov)
{
	fputs(",\n\"works\":[", out);
	for (size_t i = 0; i < cov->selection->works.len; i++) {
		const struct work *work = cov->selection->works.at[i];

		fprintf(out, "%s{\"name\":", COMMA(i));
		json_text(out, work_name(cov, i));
		json_add_text(out, "release", work->release);
		fputc('}', out);
	}
	fputs("],\n\"builds\":[", out);
	for (size_t i = 0; i < cov->builds.len; i++) {
		const struct reported_build *binary = cov->builds.at[i];

		fprintf(out, "%s{\"name\":", COMMA(i));
		json_text(out, binary->name);
		json_add_text(out, "id", binary->id);
		if (binary->build) {
			json_add_text(out, "mode", binary->build->mode->name);
			json_add_text(out, "compiler", binary->build->evidence.compiler);
			json_add_text(out, "config_sha256", binary->build->evidence.config);
			json_add_text(out, "revision", binary->build->evidence.revision);
			fprintf(out, ",\"clang\":%d,\"work\":%zu", binary->build->clang,
				binary->work);
		}
		fputc('}', out);
	}
	fputc(']', out);
}

/* All but the gaps and the files. */
void json_summary(FILE *out, const struct report *report)
{
	static const char *const keys[NR_CAVEAT_KINDS] = {
		[LEFT_OUT] = "left_out", [NOT_MEASURED] = "not_measured", [EXCLUDED] = "excluded",
		[CONSTANT] = "constant", [JUSTIFIED] = "justified", [UNJUSTIFIED] = "unjustified",
		[DERIVED] = "derived", [IMPOSSIBLE] = "inexact", [AFTER_FAULTS] = "after_faults",
		[FINDINGS] = "findings", [CARRIED] = "carried",
	};

	fprintf(out, "\"format\":\"%s\",\"version\":%d", JSON_FORMAT, JSON_VERSION);
	json_add_text(out, "kerncov", KERNCOV_VERSION);
	json_add_text(out, "root", report->root ?: report->top);
	fputs(",\n", out);
	put_totals(out, report, &report->totals);
	fputs(",\n\"justifications\":{", out);
	put_totals(out, report, &report->justified);
	fputc('}', out);
	json_add_text(out, "mcdc_definition",
		      report->cov->has[CONDITIONS] ? MCDC_DEFINITION : NULL);
	add_texts(out, "releases", &report->cov->captures->releases);
	add_texts(out, "compilers", &report->cov->captures->compilers);
	add_builds(out, report->cov);
	add_texts(out, "inputs", &report->inputs);
	add_flag(out, "headers", report->cov->selection->headers);
	add_texts(out, "tests", &report->tests);
	fputs(",\n", out);
	json_results(out, report);
	for (int kind = 0; kind < NR_CAVEAT_KINDS; kind++) {
		struct vec texts __scoped_vec = {};

		vec_add_list(&texts, (const char *const *)report->caveats[kind].at);
		vec_add_list(&texts, (const char *const *)report->mcdc_caveats[kind].at);
		add_texts(out, keys[kind], &texts);
	}
	add_texts(out, "failed_gates", &report->failures);
	if (report->patch)
		add_patch(out, report);
	if (report->base)
		add_base(out, report);
}

int write_json(struct report *report, FILE *out)
{
	struct file *file;

	fputc('{', out);
	json_summary(out, report);
	fputs(",\n", out);
	json_gaps(out, report, report->gaps.len);
	fputs(",\n\"files\":[", out);
	for_each_file(file, report) {
		struct listing listing __scoped_listing;

		listing_read(&listing, file->source);
		fprintf(out, "%s\n{", COMMA(file - report->files));
		json_file_summary(out, report, file);
		fputc(',', out);
		json_counts(out, report, file, &listing);
		fputc('}', out);
	}
	fputs("]}\n", out);
	return 0;
}

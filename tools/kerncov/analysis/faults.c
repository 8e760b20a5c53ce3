// SPDX-License-Identifier: GPL-2.0
/* What a report says of a sweep: the lines that only it has reached, and its findings. */
#include "analysis/report.h"
#include "lib/path.h"
#include "lib/text.h"

static void list_lines(struct report *report, const struct file *file)
{
	const struct line *line = file->source->lines, *end = line + file->source->nr_lines;
	struct vec ranges __scoped_items = {};
	char *all __scoped = NULL;
	size_t count = 0;

	for (; line < end; line++) {
		const struct line *first = line;

		if (!line->needs_fault || line->excluded)
			continue;
		while (line + 1 < end && line[1].needs_fault && !line[1].excluded)
			line++;
		count += line - first + 1;
		vec_add(&ranges, line > first ? format("%u-%u", first->number, line->number) :
						format("%u", line->number));
	}
	all = vec_join(&ranges, ", ");
	if (count)
		add_caveat(report, AFTER_FAULTS, "%s: %zu line%s: %s", short_name(report, file),
			   count, count > 1 ? "s" : "", all);
}

static void list_findings(struct report *report, struct file *file)
{
	const struct finding *finding;

	vec_for_each(finding, &report->cov->captures->findings) {
		char *moved __scoped = moved_path(report->cov->selection, finding->file);

		if (!is_called(file->source, moved) && !is_called(file->source, finding->file))
			continue;
		vec_add(&file->findings, finding);
		add_caveat(report, FINDINGS, "%s: %s", finding->call, finding->text);
	}
}

void list_faults(struct report *report)
{
	const struct captures *all = report->cov->captures;
	struct file *file;

	if (faults_are_mixed_in(all))
		add_caveat(report, AFTER_FAULTS, "some lines may have; only the work folder, or the sweep's tests, can tell which");
	if (!all->faults && !all->findings.len)
		return;
	for_each_counted_file(file, report) {
		list_lines(report, file);
		list_findings(report, file);
	}
}

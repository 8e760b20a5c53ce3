// SPDX-License-Identifier: GPL-2.0
// The pages of the patch, and of what was lost since the base.

/** @type {Record<string, string>} */
const FILE_STATES = {
	excluded: "excluded", not_measured: "✗ not measured", not_c: "not C",
	stale: "✗ left out: this is not the text that was measured",
	not_shown: "✗ left out: the patch does not show its lines",
	submodule: "✗ a submodule, whose changes the patch does not show",
};

/**
 * @param {Child[]} title
 * @param {Child} body
 * @returns {HTMLElement}
 */
function panel(title, body) {
	return el("section", "panel", el("h2", "", title), body);
}

/**
 * @param {string} title
 * @param {Child[]} items
 * @returns {Child}
 */
function listPanel(title, items) {
	return items.length > 0 && panel([title], el("ul", "", items.map((item) => el("li", "", item))));
}

/**
 * @param {Summary} summary
 * @param {ChangedFile} changed
 * @param {number} index of that
 * @param {Source} [source] if it was measured
 * @returns {HTMLElement[]}
 */
function patchRows(summary, changed, index, source) {
	const makeRow = source && rowMaker(summary, source);
	const state = { inComment: false };
	let next = 0;
	return changed.lines.flatMap(({ sign, line, text, verdict, count, finding }) => {
		const gap = next > 0 && line > next;
		const removed = sign === "-";
		const place = `${index}.${line}`;
		if (gap) state.inComment = /^\s*\*(\s|\/|$)/.test(text);
		next = line + (removed ? 0 : 1);
		const row = makeRow && !removed ? makeRow(line, link(`#patch:${place}${query()}`, String(line)), text, state)
			: lineRow(el("a", "", !removed && String(line)), removed ? "removed" : "", undefined,
				styled(text, removed ? [] : highlight(text, state)), []);
		// Such a line has no count of its own: it goes on with a statement, or was not compiled.
		if (verdict === "not_compiled" || (verdict === "never_ran" && !one(".count", row).textContent)) {
			row.classList.add(count === undefined ? "absent" : "never");
			one(".sign", row).textContent = count === undefined ? SIGNS.absent : SIGNS.never;
			if (count === undefined) row.append(el("div", "remark", finding));
		}
		if (!removed) row.id = `L${place}`;
		if (sign !== "+") row.classList.remove("todo");
		row.classList.toggle("context", sign === " ");
		one(".text", row).dataset.sign = sign;
		return gap ? [el("div", "gap", "⋯"), row] : [row];
	});
}

/**
 * In one test's view, its counts are only in the lines.
 * @param {ChangedFile} changed
 * @returns {HTMLElement}
 */
function fileNote({ state, totals: { lines: { hit, all } } }) {
	const note = FILE_STATES[state] ?? (all ? `${hit} of ${counted(all, "added line")} ran` : "no added line has code");
	return el("span", note.startsWith("✗") ? "unmeasured" : "quiet", note,
		all > 0 && view.files && " in all tests");
}

/**
 * @param {Summary} summary
 * @returns {Promise<DocumentFragment>}
 */
async function patchPage(summary) {
	if (!summary.patch) throw new Error("This report was made without --diff.");
	const { files, totals } = summary.patch;
	const sources = await Promise.all(files.map(({ file }) => file === undefined ? undefined : sourceIn(file)));
	const rows = files.map((changed, index) => patchRows(summary, changed, index, sources[index]));
	const starts = rows.map((each) => each.find((row) => row.id)?.id.replace("L", "#patch:").concat(query()));
	return fill("review-page", {
		title: ["The lines that the patch adds"],
		banners: [...crashBanners(summary), ...banners(summary)],
		cards: view.files ? [] : cards(totals),
		body: [
			listPanel(counted(files.length, "changed file"), files.map((changed, index) => el("span", "",
				starts[index] ? link(starts[index], changed.path) : changed.path, " · ", fileNote(changed)))),
			gapsPanel(summary),
			el("div", "panel", linesBar([], rows.flat(), [new Option("Go to a file", ""),
				...files.map(({ path }, index) => new Option(path, starts[index] ?? ""))]),
			files.map((changed, index) => {
				const name = summary.files[changed.file ?? -1]?.name;
				return rows[index].length > 0 && el("section", "hunks",
					el("h2", "", name ? link(address(name), changed.path) : changed.path, " · ", fileNote(changed)),
					el("div", "code", inChunks(rows[index])));
			})),
		],
	});
}

/**
 * @param {Summary} summary
 * @returns {DocumentFragment}
 */
function lostPage(summary) {
	if (!summary.base) throw new Error("This report was made without --base.");
	const losses = summary.base.losses.map(({ name, line, text }) =>
		el("span", "", line ? link(address(name, line), `${name}:${line}`) : name, `: ${text}`));
	return fill("review-page", {
		title: ["Compared with the base"],
		banners: banners(summary),
		cards: cards(summary.totals, view.files ? undefined : summary.base.totals),
		body: [listPanel("No longer covered", losses) || el("p", "empty", "All that the base covered still is.")],
	});
}

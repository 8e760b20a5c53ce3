// SPDX-License-Identifier: GPL-2.0
// The pages of the patch, of what was lost since the base, and of what was measured.

/** @type {Record<string, string>} */
const VERDICTS = { ran: "ran", never_ran: "never", not_compiled: "absent", excluded: "excluded" };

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
 * @param {ChangedFile} changed
 * @param {string} [name] of the file's own page
 * @returns {HTMLElement[]}
 */
function patchRows(changed, name) {
	const state = { inComment: false };
	let next = 0;
	return changed.lines.flatMap(({ sign, line, text, verdict = "", count, finding }) => {
		const gap = next > 0 && line > next;
		const removed = sign === "-";
		const kind = removed ? "removed" : verdict === "ran" && finding ? "part" : VERDICTS[verdict] ?? "";
		if (gap) state.inComment = /^\s*\*(\s|\/|$)/.test(text);
		next = line + (removed ? 0 : 1);
		const row = lineRow(
			name && !removed ? link(address(name, line), String(line)) : el("a", "", !removed && String(line)),
			kind, count, [`${sign} `, ...styled(text, removed ? [] : highlight(text, state))],
			[kind !== "never" && finding && el("div", "remark", finding)]);
		return gap ? [el("div", "gap", "⋯"), row] : [row];
	});
}

/**
 * @param {Summary} summary
 * @returns {DocumentFragment}
 */
function patchPage(summary) {
	if (!summary.patch) throw new Error("This report was made without --diff.");
	return fill("review-page", {
		title: ["The lines that the patch adds"],
		banners: banners(summary),
		cards: cards(summary.patch.totals),
		body: summary.patch.files.map((changed) => {
			const name = summary.files[changed.file ?? -1]?.name;
			const { hit, all } = changed.totals.lines;
			const note = FILE_STATES[changed.state] ??
				(all ? `${hit} of ${counted(all, "added line")} ran` : "no added line has code");
			return panel([name ? link(address(name), changed.path) : changed.path, el("span", "quiet", ` · ${note}`)],
				changed.lines.length > 0 && el("div", "code", inChunks(patchRows(changed, name))));
		}),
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
		cards: cards(summary.totals, summary.base.totals),
		body: [listPanel("No longer covered", losses) || el("p", "empty", "All that the base covered still is.")],
	});
}

/**
 * @param {Summary} summary
 * @returns {DocumentFragment}
 */
function aboutPage(summary) {
	/** @param {string[]} texts */
	const lines = (texts) => texts.map((text) => el("div", "", text));
	const builds = summary.builds.map(({ name, id, mode, clang, work = -1, ...rest }) => el("span", "",
		el("strong", "", name), mode && `, ${mode} mode, clang ${clang}`,
		summary.works.length > 1 && work >= 0 && `, in ${summary.works[work].name}`,
		id && [", build ID ", el("code", "", id)],
		rest.compiler && el("div", "", rest.compiler),
		rest.config_sha256 && el("div", "", "SHA-256 of .config: ", el("code", "", rest.config_sha256)),
		rest.revision && el("div", "", "Source revision: ", el("code", "", rest.revision))));
	const hashes = summary.files.flatMap(({ name, sha256, justify_sha256 }) =>
		[[sha256, name], [justify_sha256, `${name}.justify`]].filter(([hash]) => hash));
	return fill("review-page", {
		title: ["What was measured"],
		body: [
			panel(["The run"], definitions([
				["Kernel", lines(summary.releases)],
				["Compiler", lines(summary.compilers)],
				["Work folder", lines(summary.works.map(({ name, release }) => `${name}, for ${release}`))],
				["Sources", [summary.root]],
				["MC/DC", [summary.mcdc_definition]],
				["kerncov", [summary.kerncov]],
			])),
			...caveats(summary).map(([title, texts]) => listPanel(title, texts)),
			listPanel("Builds", builds),
			listPanel("Tests", summary.tests.map((test) => el("code", "", test))),
			listPanel("SHA-256 of the sources", hashes.map((pair) => el("code", "", pair.join("  ")))),
			listPanel("Excluded files", summary.files.filter((file) => file.excluded)
				.map((file) => `${file.name}: ${file.excluded}`)),
		],
	});
}

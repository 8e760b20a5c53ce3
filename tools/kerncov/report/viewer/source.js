// SPDX-License-Identifier: GPL-2.0
// One source with its counts.

/** @type {Record<string, string>} */
const SIGNS = { never: "✗", part: "◐", excluded: "–", absent: "∅", injected: "↯" };

// The browser lays out only the chunks that are in view.
const CHUNK_LINES = 200;

const KEYWORDS = new Set(`asm auto bool break case char const continue default do double else enum
	extern false float for goto if inline int long NULL register return short signed sizeof static
	struct switch true typedef typeof union unsigned void volatile while`.split(/\s+/));
const TOKEN = /(\/\*.*?(?:\*\/|$)|\/\/.*)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\d[\w.]*)|(^\s*#\s*\w+)|\w+/gs;

/**
 * The parts of a line of C that have a style, as start, end and class.
 * @param {string} text
 * @param {{inComment: boolean}} state is carried from line to line
 * @returns {[number, number, string][]}
 */
function highlight(text, state) {
	const lead = state.inComment ? "/*" : "";
	/** @type {[number, number, string][]} */
	const parts = [];
	state.inComment = false;
	for (const { 0: token, 1: comment, 2: literal, 3: directive, index } of (lead + text).matchAll(TOKEN)) {
		const style = comment ? "comment" : literal ? "literal" : directive ? "directive"
			: KEYWORDS.has(token) && "keyword";
		if (style) parts.push([Math.max(index - lead.length, 0), index + token.length - lead.length, style]);
		state.inComment = token.startsWith("/*") && !token.slice(2).endsWith("*/");
	}
	return parts;
}

/**
 * @param {string} text
 * @param {[number, number, string][]} parts which may overlap
 * @returns {Child[]}
 */
function styled(text, parts) {
	const cuts = [...new Set([0, text.length, ...parts.flatMap((part) => [part[0], part[1]])])]
		.sort((a, b) => a - b);
	return cuts.slice(1).map((end, index) => {
		const piece = text.slice(cuts[index], end);
		const classes = parts.filter((part) => part[0] < end && end <= part[1]).map((part) => part[2]);
		return classes.length ? el("span", classes.join(" "), piece) : piece;
	});
}

/**
 * @param {HTMLElement} number
 * @param {string} state
 * @param {number | undefined} count
 * @param {Child[]} text
 * @param {Child[]} remarks
 * @returns {HTMLElement}
 */
function lineRow(number, state, count, text, remarks) {
	return el("div", `line ${state}`, number, el("span", "count", count !== undefined && brief(count)),
		el("span", "sign", SIGNS[state]), el("span", "text", text), remarks);
}

/**
 * @param {HTMLElement[]} rows
 * @returns {HTMLElement[]}
 */
function inChunks(rows) {
	if (rows.length <= 3 * CHUNK_LINES) return rows;
	return Array.from({ length: Math.ceil(rows.length / CHUNK_LINES) }, (_, index) =>
		el("div", "chunk", rows.slice(index * CHUNK_LINES, (index + 1) * CHUNK_LINES)));
}

/**
 * @template {{line: number}} Thing
 * @param {Thing[]} things
 * @returns {(number: number) => Thing[]} those that start on a line
 */
function byLine(things) {
	/** @type {Map<number, Thing[]>} */
	const found = new Map();
	for (const thing of things) if (!found.get(thing.line)?.push(thing)) found.set(thing.line, [thing]);
	return (number) => found.get(number) ?? [];
}

/**
 * Where in its first line's text a span is. Its columns count bytes from 1.
 * @param {Span} span
 * @param {string} text
 * @returns {[number, number]}
 */
function extent(span, text) {
	const bytes = new TextEncoder().encode(text);
	/** @param {number} column */
	const index = (column) => new TextDecoder().decode(bytes.subarray(0, column - 1)).length;
	return [index(span.column), span.last_line > span.line ? text.length : index(span.end_column)];
}

/**
 * @param {Line | undefined} line
 * @returns {string}
 */
function stateOf(line) {
	if (!line) return "";
	if (line.excluded) return "excluded";
	if (!line.count) return "never";
	return !line.branches_excluded && line.branches?.flat().some(({ count }) => !count) ? "part" : "ran";
}

/**
 * A strip beside the page with a mark for each stretch of lines that did not run in full.
 * @param {string} name
 * @param {Line[]} lines
 * @param {number} length
 * @returns {HTMLElement[]}
 */
function overview(name, lines, length) {
	return lines.flatMap((line, index) => {
		const state = stateOf(line);
		if ((state !== "never" && state !== "part") || state === stateOf(lines[index - 1])) return [];
		let last = index;
		while (stateOf(lines[last + 1]) === state) last++;
		const mark = link(address(name, line.line), "", state);
		mark.tabIndex = -1;
		mark.style.top = `${100 * (line.line - 1) / length}%`;
		mark.style.height = `${100 * (lines[last].line + 1 - line.line) / length}%`;
		return [mark];
	});
}

/**
 * Go to the next line that never ran, or the one before, from the chosen line on.
 * @param {boolean} backwards
 */
function goToNeverRan(backwards) {
	const rows = [...document.querySelectorAll(".line.never, .line.chosen")];
	if (backwards) rows.reverse();
	const here = rows.findIndex((row) => row.classList.contains("chosen"));
	const next = [...rows.slice(here + 1), ...rows].find((row) => row.classList.contains("never"));
	if (!next) return;
	choose(next);
	if (next.id) location.replace(/** @type {HTMLAnchorElement} */ (one("a", next)).href);
}

/** @param {Element | null} row */
function choose(row) {
	document.querySelector(".chosen")?.classList.remove("chosen");
	document.querySelector(".line .details")?.remove();
	row?.classList.add("chosen");
	row?.scrollIntoView({ block: row.getBoundingClientRect().bottom > 0.8 * innerHeight ? "center" : "nearest" });
}

/**
 * @param {Summary} summary
 * @param {FileSummary} file
 * @param {Source} source
 * @returns {DocumentFragment}
 */
function sourcePage(summary, file, source) {
	const texts = source.text ?? [];
	const [lines, regions, decisions] = [byLine(source.lines), byLine(source.regions), byLine(source.decisions)];
	const [justifications, findings] = [byLine(source.justifications), byLine(source.findings)];
	const numbers = [...texts.map((_, index) => index + 1),
		...source.lines.map(({ line }) => line).filter((number) => number > texts.length)];
	const state = { inComment: false };
	/** @type {string | undefined} */
	let excluded;

	const rows = numbers.map((number) => {
		const text = texts[number - 1] ?? "";
		const [line] = lines(number);
		const parts = highlight(text, state);
		const unrun = regions(number).filter((region) => line?.count && !region.count && !region.excluded);
		for (const region of unrun) if (!region.in_macro) parts.push([...extent(region, text), "unrun"]);
		const row = lineRow(link(address(file.name, number), String(number)),
			line?.needs_fault && stateOf(line) === "ran" ? "injected" : stateOf(line), line?.count,
			styled(text, parts), [
				...findings(number).map((each) => el("div", "remark never",
					`If this call fails, ${each.text}`, el("div", "quiet", each.call),
					el("div", "", el("code", "", each.replay)))),
				...line ? lineRemarks(summary, line, excluded) : [],
				...decisions(number).flatMap(decisionRemarks),
				...justifications(number).map((each) => el("div", "remark excluded", `Justified ${each.text}`)),
			]);
		if (line) excluded = line.excluded;
		row.id = `L${number}`;
		return row;
	});

	const page = fill("source-page", {
		title: crumbs(summary, file.name),
		name: [file.name.split("/").pop()],
		banners: fileBanners(file, source),
		cards: cards(file.totals),
		functions: [new Option("Go to a function", ""), ...source.functions.map((fn) =>
			new Option(`${fn.count || fn.excluded ? "" : "✗ "}${fn.name}`, address(file.name, fn.line)))],
		code: inChunks(rows),
		overview: numbers.length > 100 ? overview(file.name, source.lines, numbers[numbers.length - 1]) : [],
	});
	one(".legend .injected", page).hidden = !source.lines.some((line) => line.needs_fault);
	const menu = /** @type {HTMLSelectElement} */ (one("select", page));
	menu.onchange = () => {
		if (menu.value) location.hash = menu.value;
	};
	one('[data-slot="next"]', page).onclick = () => goToNeverRan(false);
	one('[data-slot="previous"]', page).onclick = () => goToNeverRan(true);
	return page;
}

// SPDX-License-Identifier: GPL-2.0
// One source with its counts.

/** @type {Record<string, string>} */
const SIGNS = { never: "✗", part: "◐", excluded: "–", absent: "∅", injected: "↯", stopped: "■" };

/** @type {WeakMap<Element, () => Child>} What a row shows once it is chosen. */
const detailsOfRow = new WeakMap();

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
 * @param {Line | undefined} line
 * @param {boolean} uncalled a function on it never ran
 * @returns {string} its state, or what matters more than that it ran
 */
function lookOf(line, uncalled) {
	const state = stateOf(line);
	if (state !== "ran" && state !== "part") return state;
	if (line?.stops && line.innermost) return "stopped";
	if (line?.stops || uncalled) return "part";
	return state === "ran" && line?.needs_fault ? "injected" : state;
}

/**
 * A function that makes the rows of a source, from its first to its last.
 * @param {Summary} summary
 * @param {Source} source
 * @returns {(number: number, anchor: HTMLElement, text: string, state: {inComment: boolean}) => HTMLElement}
 */
function rowMaker(summary, source) {
	const [lines, regions, decisions] = [byLine(source.lines), byLine(source.regions), byLine(source.decisions)];
	const [justifications, findings] = [byLine(source.justifications), byLine(source.findings)];
	const functions = byLine(source.functions);
	const nrWorks = new Set(source.lines.flatMap(({ built_in = [] }) => built_in)).size;
	/** @type {Line | undefined} */
	let before;

	return (number, anchor, text, state) => {
		const [line] = lines(number);
		const parts = highlight(text, state);
		const unrun = regions(number).filter((region) => line?.count && !region.count && !region.excluded);
		const uncalled = functions(number).filter((fn) => line?.count && !fn.count && fn.lines.all === 1);
		for (const region of unrun) if (!region.in_macro) parts.push([...extent(region, text), "unrun"]);
		const row = lineRow(anchor, lookOf(line, uncalled.length > 0), line?.count, styled(text, parts), [
			...findings(number).map((each) => el("div", "remark never", `If this call fails, ${each.text}`,
				el("div", "quiet", each.call), el("div", "", el("code", "", each.replay)))),
			...uncalled.map(({ name }) => el("div", "remark part", withCode(`\`${name}()\` was never called`))),
			...line ? lineRemarks(summary, line, before, nrWorks) : [],
			...decisions(number).flatMap(decisionRemarks),
			...justifications(number).map((each) => el("div", "remark excluded", `Justified ${each.text}`)),
		]);
		row.classList.toggle("todo", ["never", "part"].includes(stateOf(line)) || uncalled.length > 0 ||
			decisions(number).some((decision) => missingRuns(decision).length));
		detailsOfRow.set(row, () => lineDetails(summary, source, number));
		before = line ?? before;
		return row;
	};
}

/**
 * @param {Summary} summary
 * @param {number} index of the file
 * @returns {Promise<DocumentFragment>}
 */
async function sourcePage(summary, index) {
	const [file, source] = [summary.files[index], await sourceIn(index)];
	const texts = source.text ?? [];
	const numbers = [...texts.map((_, at) => at + 1),
		...source.lines.map(({ line }) => line).filter((number) => number > texts.length)];
	const [makeRow, state] = [rowMaker(summary, source), { inComment: false }];
	const rows = numbers.map((number) => Object.assign(
		makeRow(number, link(address(file.name, number), String(number)), texts[number - 1] ?? "", state),
		{ id: `L${number}` }));

	return fill("source-page", {
		title: crumbs(summary, file.name),
		banners: fileBanners(file, source),
		cards: cards(file.totals),
		code: [
			linesBar([file.name.split("/").pop()], rows, [new Option("Go to a function", ""),
				...source.functions.map((fn) =>
					new Option(`${fn.name}${fn.count || fn.excluded ? "" : " ✗"}`, address(file.name, fn.line)))]),
			el("div", "code", inChunks(rows)),
		],
		overview: numbers.length > 100 ? overview(file.name, source.lines, numbers[numbers.length - 1]) : [],
	});
}

// SPDX-License-Identifier: GPL-2.0
// What all pages use. Users' text reaches a page only as text nodes, never as markup.
// These are plain scripts with one scope, since a page on disk cannot load modules.

/**
 * The data, as Documentation/json.rst describes it.
 * @typedef {{hit: number, all: number}} Ratio
 * @typedef {Record<string, Ratio>} Totals
 * @typedef {{name: string, path: string, excluded?: string, derived?: boolean,
 *	sha256?: string, justify_sha256?: string, totals: Totals}} FileSummary
 * @typedef {{line: number, count: number, stops?: number, built_in?: number[], ran_in?: number[],
 *	excluded?: string, branches_excluded?: string, needs_fault?: boolean,
 *	innermost?: boolean, by_work?: WorkCount[], branches?: Branch[][]}} Line
 * @typedef {{work: number, count: number, to?: number}} WorkCount
 * @typedef {{count: number, to?: number, condition?: string, macro?: string, outcome?: string,
 *	finding?: string, by_work?: WorkCount[]}} Branch
 * @typedef {{name: string, line: number, last_line: number, count: number, lines: Ratio,
 *	excluded?: string, inexact?: boolean, copies?: {unit: string, count: number}[]}} Func
 * @typedef {{line: number, column: number, last_line: number, end_column: number,
 *	excluded?: string}} Span
 * @typedef {Span & {count: number, in_macro?: boolean}} Region
 * @typedef {{text: string, shown: boolean, constant?: boolean, justified?: string, advice?: string,
 *	pair?: number[]}} Condition
 * @typedef {{values: string, outcome: boolean, count: number, tests: string[]}} Vector
 * @typedef {Span & {text: string, negated?: boolean, conditions: Condition[],
 *	vectors: Vector[]}} Decision
 * @typedef {{text?: string[], lines: Line[], functions: Func[], regions: Region[],
 *	decisions: Decision[], justifications: {line: number, text: string}[],
 *	findings: {line: number, call: string, text: string, replay: string}[],
 *	tests: {test: number, ranges: number[][]}[]}} Source
 * @typedef {{sign: string, line: number, text: string, verdict?: string, count?: number,
 *	finding?: string}} PatchLine
 * @typedef {{path: string, state: string, file?: number, totals: Totals,
 *	lines: PatchLine[]}} ChangedFile
 * @typedef {{name: string, file?: number, line?: number, text: string}} Loss
 * @typedef {{name: string, id: string, mode?: string, clang?: number, work?: number,
 *	compiler?: string, config_sha256?: string, revision?: string}} Build
 * @typedef {{kerncov: string, root: string, totals: Totals, releases: string[],
 *	compilers: string[], works: {name: string, release?: string}[], builds: Build[],
 *	tests: string[], left_out: string[], not_measured: string[], excluded: string[],
 *	derived: string[], inexact: string[], failed_gates: string[], files: FileSummary[],
 *	constant: string[], justified: string[], unjustified: string[], mcdc_definition?: string,
 *	after_faults: string[], findings: string[], carried: string[],
 *	inputs: string[], headers?: boolean,
 *	results: {result?: string, complaint?: string, milliseconds: number}[],
 *	crashes: {test?: string, file: number, line: number}[],
 *	gaps: {file: number, line: number, text: string}[], gap_count: number,
 *	patch?: {totals: Totals, files: ChangedFile[]},
 *	base?: {totals: Totals, losses: Loss[]}}} Summary
 * @typedef {Node | string | false | undefined} Child
 */

/** @type {Record<string, string>} */
const MEASURES = {
	lines: "Lines", functions: "Functions", branches: "Branches", regions: "Regions",
	conditions: "MC/DC",
};

/** @type {Map<string, unknown>} */
const arrived = new Map();

/**
 * Each file of data calls this.
 * @param {string} name
 * @param {unknown} value
 */
function loaded(name, value) {
	arrived.set(name, value);
}

/**
 * @param {string} name
 * @returns {Promise<unknown>}
 */
function load(name) {
	const src = `kerncov-data/${name}.js`;
	return new Promise((resolve, reject) => {
		const settle = () => arrived.has(name) ? resolve(arrived.get(name))
			: reject(new Error(`${src} is missing or damaged.`));
		if (arrived.has(name)) settle();
		else document.head.append(Object.assign(el("script"), { src, onload: settle, onerror: settle }));
	});
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [classes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function el(tag, classes, ...children) {
	const node = document.createElement(tag);
	if (classes) node.className = classes;
	for (const child of children.flat()) if (child) node.append(child);
	return node;
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement}
 */
function one(selector, within = document) {
	return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * A copy of one of index.html's templates, with its slots filled.
 * @param {string} id
 * @param {Record<string, Child[]>} slots
 * @returns {DocumentFragment}
 */
function fill(id, slots) {
	const copy = document.importNode(/** @type {HTMLTemplateElement} */ (one(`#${id}`)).content, true);
	for (const [name, children] of Object.entries(slots)) {
		const slot = one(`[data-slot="${name}"]`, copy);
		for (const child of children) if (child) slot.append(child);
	}
	return copy;
}

/**
 * @param {string} href
 * @param {string} text
 * @param {string} [classes]
 * @returns {HTMLAnchorElement}
 */
function link(href, text, classes) {
	return Object.assign(el("a", classes, text), { href });
}

/** @returns {URLSearchParams} those of the present address */
function parameters() {
	return new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
}

/**
 * @param {string} [test]
 * @returns {string} the end of an address that has its view
 */
function query(test = view.name) {
	return test === undefined ? "" : `?${new URLSearchParams({ test })}`;
}

/**
 * The address of a file, of one of its lines, or of a folder, whose name ends with a slash.
 * @param {string} name
 * @param {number} [line]
 * @param {string} [test] in place of the present view's
 * @returns {string}
 */
function address(name, line, test) {
	return `#/${name.split("/").map(encodeURIComponent).join("/")}${line ? `:${line}` : ""}${query(test)}`;
}

/**
 * Keep something for when the reader comes back to this page.
 * @param {{scroll?: number, rows?: number}} state
 * @param {Record<string, string>} [changes] to the address; an empty one leaves it
 */
function remember(state, changes) {
	const all = parameters();
	for (const [key, value] of Object.entries(changes ?? {})) {
		if (value) all.set(key, value);
		else all.delete(key);
	}
	history.replaceState({ ...history.state, ...state }, "",
		changes && `${location.hash.split("?")[0] || "#/"}${all.size ? "?" : ""}${all}`);
}

/**
 * @param {string[]} names
 * @returns {string}
 */
function someOf(names) {
	return names.length > 5 ? `${names.slice(0, 4).join(", ")} and ${names.length - 4} more` : names.join(", ");
}

const WHOLE = new Intl.NumberFormat("en");
const BRIEF = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * @param {number} count
 * @returns {string}
 */
function brief(count) {
	if (count >= 1e15) return count.toExponential(0);
	return count < 1e5 ? String(count) : BRIEF.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
	return `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * As in every output, only everything shows as 100.0%, and only nothing as 0.0%.
 * @param {Ratio} ratio
 * @returns {string}
 */
function percent({ hit, all }) {
	if (!all) return "–";
	const tenths = Math.floor((Math.floor(2000 * hit / all) + 1) / 2);
	return `${(Math.min(Math.max(tenths, hit ? 1 : 0), hit < all ? 999 : 1000) / 10).toFixed(1)}%`;
}

/**
 * @param {Ratio} ratio
 * @returns {HTMLElement}
 */
function bar({ hit, all }) {
	const part = all ? hit / all : 0;
	const filled = el("span", part >= 0.8 ? "good" : part >= 0.5 ? "fair" : "poor");
	filled.style.width = `${100 * part}%`;
	return el("span", "bar", filled);
}

/**
 * @param {Totals} totals
 * @param {Totals} [base] the earlier report's
 * @returns {Node[]}
 */
function cards(totals, base) {
	return Object.entries(totals).map(([key, ratio]) => fill("card", {
		title: [MEASURES[key], base?.[key] && ` (${percent(base[key])} in the base)`],
		percent: [percent(ratio)],
		counts: [`${WHOLE.format(ratio.hit)} of ${WHOLE.format(ratio.all)}`],
		bar: [bar(ratio)],
	}));
}

/**
 * What a reader must know before trusting the totals, by title.
 * @param {Summary} summary
 * @returns {[string, string[]][]}
 */
function caveats(summary) {
	/** @type {[string, string[]][]} */
	const all = [
		["Left out", summary.left_out], ["Not measured", summary.not_measured],
		["Excluded", summary.excluded], ["Constant conditions", summary.constant],
		["Justified", summary.justified], ["Justifications that do not hold", summary.unjustified],
		["Derived", summary.derived], ["Inexact", summary.inexact],
		["Ran only after an injected fault", summary.after_faults],
		["Found by injected faults", summary.findings],
		["Carried over from an earlier run", summary.carried],
	];
	return all.filter(([, texts]) => texts.length);
}

/**
 * @param {Summary} summary
 * @returns {Child[]}
 */
function banners(summary) {
	const notes = caveats(summary).map(([title, texts]) =>
		title === "Derived" ? "Some counts are derived." : `${title}: ${counted(texts.length, "item")}.`);
	return [
		...summary.failed_gates.map((text) => el("p", "banner failed", `✗ Failed: ${text}`)),
		notes.length > 0 && el("p", "banner", notes.join(" "), " ", link(`#about${query()}`, "Details")),
	];
}

/**
 * A link to each folder on the way to a file or a folder.
 * @param {Summary} summary
 * @param {string} name
 * @returns {Child[]}
 */
function crumbs(summary, name) {
	const parts = name.split("/");
	const top = summary.root.split("/").pop() || "All files";
	return [name ? link(address(""), top) : top, ...parts.flatMap((part, index) => {
		const folder = `${parts.slice(0, index + 1).join("/")}/`;
		const isLast = folder.length >= name.length;
		return part ? [el("span", "quiet", " / "), isLast ? part : link(address(folder), part)] : [];
	})];
}

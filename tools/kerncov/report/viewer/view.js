// SPDX-License-Identifier: GPL-2.0
// One test's view: the report's data, with that test's counts in place of the sum.

/**
 * What a test has run of a file. report/json-tests.c describes it.
 * @typedef {{hit: Record<string, number>, functions: Record<number, number[]>,
 *	lines: Record<number, number[]>}} TestFile
 */

/** @type {{name?: string, files?: Record<number, TestFile>}} Empty for all tests. */
const view = {};

/**
 * @param {Totals} totals
 * @param {TestFile[]} ran
 * @returns {Totals} without regions and MC/DC, which are not kept for each test
 */
function totalsIn(totals, ran) {
	return Object.fromEntries(["lines", "functions", "branches"].map((key) =>
		[key, { all: totals[key].all, hit: ran.reduce((sum, { hit }) => sum + hit[key], 0) }]));
}

/**
 * Choose the view.
 * @param {Summary} summary
 * @param {string | null} name of a test
 * @returns {Promise<Summary>}
 */
async function summaryIn(summary, name) {
	if (name !== null && !summary.tests.includes(name)) throw new Error(`This report has no test ${name}.`);
	const { files } = name === null ? { files: undefined }
		: /** @type {{files: Record<number, TestFile>}} */ (await load(`test-${summary.tests.indexOf(name)}`));
	Object.assign(view, { name: name ?? undefined, files });
	return !files ? summary : {
		...summary,
		totals: totalsIn(summary.totals, Object.values(files)),
		files: summary.files.map((file, index) =>
			({ ...file, totals: totalsIn(file.totals, files[index] ? [files[index]] : []) })),
		crashes: summary.crashes.filter(({ test }) => test === name),
		gaps: [],
		failed_gates: [],
	};
}

/**
 * @param {Func[]} functions
 * @param {number} file its index
 * @returns {Func[]}
 */
function functionsIn(functions, file) {
	const ran = view.files?.[file]?.functions;
	return !view.files ? functions : functions.map((fn, index) => {
		const [count, hit] = ran?.[index] ?? [0, 0];
		return { ...fn, count, lines: { hit, all: fn.lines.all }, copies: [] };
	});
}

/**
 * @param {Line} line
 * @param {number[]} counts its own, its stops, and its branches'
 * @returns {Line}
 */
function lineIn(line, [count, stops, ...taken]) {
	let next = 0;
	const branches = line.branches?.map((ways) => ways.map((way) =>
		({ ...way, count: taken[next++] ?? 0, finding: undefined, by_work: undefined })));
	return { ...line, count, stops, branches, built_in: undefined, ran_in: undefined, by_work: undefined };
}

/**
 * @param {number} file its index
 * @returns {Promise<Source>}
 */
async function sourceIn(file) {
	const source = /** @type {Source} */ (await load(String(file)));
	const ran = view.files?.[file]?.lines;
	return !view.files ? source : {
		...source,
		lines: source.lines.map((line) => lineIn(line, ran?.[line.line] ?? [0, 0])),
		functions: functionsIn(source.functions, file),
		regions: [],
		decisions: [],
	};
}

/**
 * A link to the present page as that test has run it.
 * @param {string} test
 * @param {string} [place] in place of the present one
 * @returns {HTMLElement}
 */
function testLink(test, place = location.hash.split("?")[0] || "#/") {
	const anchor = link(`${place}?${new URLSearchParams({ test })}`, "");
	anchor.append(el("code", "", test));
	return anchor;
}

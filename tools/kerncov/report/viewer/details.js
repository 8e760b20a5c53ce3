// SPDX-License-Identifier: GPL-2.0
// What is said of a line: remarks, which are always shown, and the details of the chosen line.

const TESTS_IN_DETAILS = 8;

/**
 * @param {string} text
 * @param {boolean} missed
 * @returns {Child[]} with a blank, at which a row of them can wrap
 */
function chip(text, missed) {
	return [" ", el("span", missed ? "chip missed" : "chip", text)];
}

/**
 * @param {string} text
 * @returns {Child[]} with what is in backquotes as code
 */
function withCode(text) {
	return text.split("`").map((part, index) => index % 2 ? el("code", "", part) : part);
}

/**
 * Without a description in the notes, a branch has only its number and where it leads.
 * @param {Line} line
 * @param {number} [work] whose counts are to be shown, in place of the sum
 * @returns {Child[]}
 */
function branchChips({ line, branches = [] }, work) {
	/** @param {Branch} way */
	const own = (way) => work === undefined ? way : way.by_work?.find((each) => each.work === work);
	return branches.filter((ways) => own(ways[0])).flatMap((ways, fork) => [
		fork > 0 && "; ",
		ways[0].condition === undefined ? branches.length > 1 && `condition ${fork + 1}` :
			el("code", "", ways[0].condition),
		ways[0].macro && ` in ${ways[0].macro}`,
		...ways.flatMap((way, index) => {
			const { count = 0, to = line } = own(way) ?? {};
			const name = way.outcome ?? (to === line ? `branch ${index + 1}` : `to line ${to}`);
			return chip(`${name}: ${count ? `${brief(count)}×` : "not taken"}`, !count);
		}),
	]);
}

/**
 * With several kernels, each has its own row.
 * @param {Summary} summary
 * @param {Line} line
 * @returns {Child[]}
 */
function branchRows({ works }, line) {
	if (!line.branches || (line.by_work?.length ?? 0) < 2) return branchChips(line);
	return (line.by_work ?? []).map(({ work }) => el("div", "", `${works[work].name}: `, branchChips(line, work)));
}

/**
 * @param {Summary} summary
 * @param {Line} line that ran in part
 * @returns {Child[]}
 */
function branchRemarks(summary, line) {
	const findings = (line.branches ?? []).flat().flatMap(({ finding }) => finding ?? []);
	return findings.length ? findings.map((text) => el("div", "remark part", withCode(text))) :
		[el("div", "remark", branchRows(summary, line))];
}

/**
 * @param {Summary} summary
 * @param {Line} line
 * @returns {Child[]}
 */
function buildChips({ works }, { built_in = [], ran_in = [], by_work = [] }) {
	return works.flatMap(({ name }, index) => {
		const [built, ran] = [built_in.includes(index), ran_in.includes(index)];
		const count = by_work.length > 1 && by_work.find(({ work }) => work === index)?.count;
		return chip(`${name}: ${ran ? count ? `${brief(count)}×` : "ran" : built ? "never ran" : "not compiled"}`,
			built && !ran);
	});
}

/**
 * @param {Summary} summary
 * @param {Line} line
 * @param {Line | undefined} before the line with code before it
 * @param {number} nrWorks that have its file
 * @returns {Child[]}
 */
function lineRemarks(summary, line, before, nrWorks) {
	const { built_in = [], ran_in = [], stops = 0 } = line;
	const differs = built_in.length < nrWorks ? `${built_in};${ran_in}` !== `${before?.built_in};${before?.ran_in ?? []}`
		: ran_in.length > 0 && ran_in.length < built_in.length;
	if (line.excluded) return [line.excluded !== before?.excluded && el("div", "remark", `Excluded: ${line.excluded}`)];
	return [
		...stateOf(line) === "part" ? branchRemarks(summary, line) : [],
		line.needs_fault && lookOf(line, false) !== "injected" &&
			el("div", "remark injected", "Ran only after an injected fault"),
		line.branches_excluded && el("div", "remark excluded", `Branches excluded: ${line.branches_excluded}`),
		stops > 0 && (line.innermost ? el("div", "remark stopped", `A task stopped here, ${counted(stops, "time")}`)
			: el("div", "remark part", `A task stopped further in: ${counted(stops, "call")} did not return`)),
		differs && el("div", "remark", buildChips(summary, line)),
	];
}

/**
 * @param {FileSummary} file
 * @param {Source} source
 * @returns {Child[]}
 */
function fileBanners(file, source) {
	const inexact = source.functions.filter((fn) => fn.inexact).map((fn) => fn.name);
	return [
		!source.text && `${file.path} was not found, so only its counts are here. See --map.`,
		file.derived && "Some of these counts are derived, as if every call had returned.",
		inexact.length > 0 && `Inexact, since a task was inside or CPUs raced: ${inexact.join(", ")}`,
	].map((text) => text && el("p", "banner", text));
}

/**
 * @param {[string, Child[]][]} entries
 * @returns {HTMLElement}
 */
function definitions(entries) {
	return el("dl", "details", entries.filter(([, children]) => children.some(Boolean))
		.flatMap(([title, children]) => [el("dt", "", title), el("dd", "", children)]));
}

/**
 * @param {Summary} summary
 * @param {Source} source
 * @param {number} number
 * @returns {HTMLElement | undefined}
 */
function lineDetails(summary, source, number) {
	const line = source.lines.find((each) => each.line === number);
	if (!line) return undefined;
	const text = source.text?.[number - 1] ?? "";
	const tests = source.tests.filter(({ ranges }) =>
		ranges.some(([first, last]) => first <= number && number <= last));
	const functions = source.functions.filter((fn) => fn.line === number);
	const copies = functions.flatMap((fn) => fn.copies && fn.copies.length > 1 ? fn.copies : []);
	/**
	 * @param {string} name
	 * @param {number} count
	 */
	const tally = (name, count) => el("span", "item", el("code", "", name), chip(`${brief(count)}×`, !count));

	return definitions([
		["Ran", [line.count > 0 && counted(line.count, "time"),
			line.needs_fault && ", only after an injected fault"]],
		["Branches", stateOf(line) === "part" && !line.branches?.[0][0].outcome ? [] : branchRows(summary, line)],
		["Builds", line.built_in ? buildChips(summary, line) : []],
		["Calls", functions.map((fn) => tally(fn.name, fn.count))],
		["Copies", copies.map(({ unit, count }) => tally(unit, count))],
		["Regions", source.regions.filter((region) => region.line === number).map((region) =>
			tally(`${region.in_macro ? "in " : ""}${text.slice(...extent(region, text))}`, region.count))],
		["MC/DC", source.decisions.filter((each) => each.line === number).flatMap(decisionDetails)],
		[counted(tests.length, "test"), [
			...tests.slice(0, TESTS_IN_DETAILS).map(({ test }) => el("span", "item", testLink(summary.tests[test]))),
			tests.length > TESTS_IN_DETAILS && el("details", "", el("summary", "", "Show the others"),
				tests.slice(TESTS_IN_DETAILS).map(({ test }) => el("div", "", testLink(summary.tests[test])))),
		]],
	]);
}

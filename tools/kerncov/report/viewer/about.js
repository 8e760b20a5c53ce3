// SPDX-License-Identifier: GPL-2.0
// The page that says what was measured, and what the first page says of tests and gaps.

// On the first page, before the rest is asked for.
const GAPS_AT_FIRST = 5;
const TESTS_AT_FIRST = 8;

/**
 * A list of which only the start is shown at first.
 * @param {string} title
 * @param {Child[]} items
 * @param {number} shown
 * @param {Child} [end] follows the rest
 * @returns {Child}
 */
function foldedPanel(title, items, shown, end) {
	/** @param {Child[]} some */
	const list = (some) => el("ul", "", some.map((item) => el("li", "", item)));
	const rest = el("details", "", el("summary", "", `Show ${shown ? "the other" : "all"} ${WHOLE.format(items.length - shown)}`));
	rest.addEventListener("toggle", () => rest.append(list(items.slice(shown)), end || ""), { once: true });
	return items.length > 0 &&
		panel([title], el("div", "", shown > 0 && list(items.slice(0, shown)), items.length > shown && rest));
}

/**
 * @param {Summary} summary
 * @param {{file: number, line: number}} place
 * @param {string} [test] whose view it is to show
 * @returns {HTMLElement}
 */
function placeLink({ files }, { file, line }, test) {
	return link(address(files[file].name, line, test), `${files[file].name}:${line}`);
}

/**
 * @param {Summary} summary
 * @returns {Child[]}
 */
function crashBanners(summary) {
	/**
	 * @param {string | undefined} test
	 * @returns {Child[]}
	 */
	const places = (test) => summary.crashes.filter((crash) => crash.test === test).slice(0, 5)
		.flatMap((crash, index) => [index ? " or " : " at ", placeLink(summary, crash, test)]);
	return [
		...summary.tests.map((test, index) => {
			const { result } = summary.results[index];
			return (result === "crashed" || result === "hung") && (view.name ?? test) === test &&
				el("p", "banner failed", "✗ Test ", testLink(test, "#/"), ` ${result} the kernel`, places(test), ".");
		}),
		places(undefined).length > 0 && el("p", "banner failed", "✗ The kernel stopped", places(undefined), "."),
	];
}

/**
 * @param {Summary} summary
 * @returns {Child[]} those that did not pass first
 */
function testItems({ tests, results }) {
	/** @param {string | undefined} result */
	const failed = (result) => !!result && result !== "passed" && result !== "skipped";
	return tests.map((test, index) => ({ test, ...results[index] }))
		.sort((a, b) => Number(failed(b.result)) - Number(failed(a.result)))
		.map(({ test, result, complaint, milliseconds }) => el("span", "", testLink(test, "#/"),
			result ? chip(result, failed(result)) : [],
			result && el("span", "quiet", ` ${milliseconds / 1000} s`), complaint && el("div", "quiet", complaint)));
}

/**
 * @param {Summary} summary
 * @returns {Child}
 */
function gapsPanel(summary) {
	const more = summary.gap_count - summary.gaps.length;
	return foldedPanel("What to test next",
		summary.gaps.map((gap) => el("span", "", placeLink(summary, gap), ": ", withCode(gap.text))), GAPS_AT_FIRST,
		more > 0 && el("p", "empty", withCode(`\`kerncov report --gaps\` lists ${WHOLE.format(more)} smaller ones.`)));
}

/**
 * @param {Summary} summary
 * @returns {Child}
 */
function testsPanel(summary) {
	return foldedPanel(counted(summary.tests.length, "test"), testItems(summary), TESTS_AT_FIRST);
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
	const inputs = summary.inputs.length > 20
		? [...summary.inputs.slice(0, 20), `and ${WHOLE.format(summary.inputs.length - 20)} more`] : summary.inputs;
	return fill("review-page", {
		title: ["What was measured"],
		body: [
			panel(["The run"], definitions([
				["Inputs", lines(inputs)],
				["Kernel", lines(summary.releases)],
				["Compiler", lines(summary.compilers)],
				["Work folder", lines(summary.works.map(({ name, release }) => `${name}, for ${release}`))],
				["Sources", [summary.root]],
				["Headers", withCode(summary.headers ? "The kernel's headers are included."
					: "The kernel's headers are left out. `--headers` includes them.")],
				["MC/DC", [summary.mcdc_definition]],
				["kerncov", [summary.kerncov]],
			])),
			...caveats(summary).map(([title, texts]) => foldedPanel(title, texts, 20)),
			foldedPanel("Builds", builds, 20),
			foldedPanel("Tests", testItems(summary), 50),
			foldedPanel("Excluded files", summary.files.filter((file) => file.excluded)
				.map((file) => `${file.name}: ${file.excluded}`), 20),
			foldedPanel("SHA-256 of the sources", hashes.map((pair) => el("code", "", pair.join("  "))), 0),
		],
	});
}

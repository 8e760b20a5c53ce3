// SPDX-License-Identifier: GPL-2.0
// MC/DC: what is left to show of a decision, and the test vectors that show the rest.

/**
 * @param {Condition} condition
 * @returns {string}
 */
function conditionState({ shown, constant, justified }) {
	return constant ? "constant" : shown ? "shown" : justified ? "justified" : "not shown";
}

/**
 * @param {Decision} decision
 * @returns {Child[]}
 */
function decisionRemarks({ conditions, excluded }) {
	if (excluded) return [el("div", "remark ran", `MC/DC: excluded: ${excluded}`)];
	const advice = conditions.flatMap((condition) => condition.advice ?? []);
	return [
		el("div", `remark ${advice.length ? "part" : "ran"}`, "MC/DC", conditions.flatMap((condition) =>
			chip(`${condition.text}: ${conditionState(condition)}`, !!condition.advice))),
		...advice.map((text) => el("div", "remark part", withCode(text))),
	];
}

/**
 * Each condition's pair, with a letter for each condition in the source's order.
 * @param {Decision} decision
 * @returns {Child[]}
 */
function decisionDetails({ conditions, vectors }) {
	return conditions.flatMap((condition) => [
		el("div", "", el("code", "", condition.text), `: ${conditionState(condition)}`),
		...(condition.pair ?? []).map((index) => {
			const { values, outcome, count, tests } = vectors[index];
			return el("div", "", chip(`${[...values].join(" ")} → ${outcome}`, !count),
				count ? ` ran ${counted(count, "time")}` : " never ran",
				tests.length > 0 && `, in ${tests.join(", ")}`);
		}),
	]);
}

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
 * Each run that is missing, once, with the conditions that need it.
 * @param {Decision} decision
 * @returns {string[]}
 */
function missingRuns({ conditions, vectors, excluded }) {
	const open = excluded ? [] : conditions.filter(({ advice }) => advice);
	const missing = new Set(open.flatMap(({ pair = [] }) => pair.filter((index) => !vectors[index].count)));
	return [
		...open.flatMap(({ pair, advice = "" }) => pair ? [] : advice),
		...[...missing].map((index) => {
			const names = open.filter(({ pair }) => pair?.includes(index)).map(({ text }) => `\`${text}\``);
			const values = [...vectors[index].values].flatMap((value, at) =>
				value === "-" ? [] : `\`${conditions[at].text}\` ${value === "T"}`);
			return `${names.join(" and ")} need${names.length > 1 ? "" : "s"} a run with ${values.join(", ")}`;
		}),
	];
}

/**
 * @param {Decision} decision
 * @returns {Child[]}
 */
function decisionRemarks(decision) {
	if (decision.excluded) return [el("div", "remark ran", `MC/DC: excluded: ${decision.excluded}`)];
	const advice = missingRuns(decision);
	return [
		el("div", `remark ${advice.length ? "part" : "ran"}`, "MC/DC", decision.conditions.flatMap((condition) =>
			chip(`${condition.text}: ${conditionState(condition)}`, !!condition.advice))),
		...advice.map((text) => el("div", "remark part", withCode(text))),
	];
}

/**
 * A key, each condition's pair of vectors, and who ran those. The outcome is that of the test as a whole.
 * @param {Decision} decision
 * @returns {Child[]}
 */
function decisionDetails({ text, negated = false, conditions, vectors }) {
	const key = `One letter for each of ${conditions.map((each) => `\`${each.text}\``).join(", ")}: ` +
		`T is true, F is false, and - is not evaluated. After → is ${negated ? `\`!(${text})\`` : "the outcome"}.`;
	/** @param {number} index */
	const vector = (index) => {
		const { values, outcome, count } = vectors[index];
		return chip(`${[...values].join(" ")} → ${outcome !== negated}`, !count);
	};
	const paired = [...new Set(conditions.flatMap(({ pair = [] }) => pair))];
	return [
		vectors.length > 0 && el("div", "quiet", withCode(key)),
		...conditions.map((condition) => el("div", "", el("code", "", condition.text),
			`: ${conditionState(condition)}`, (condition.pair ?? []).flatMap(vector))),
		...paired.filter((index) => vectors[index].count).map((index) => {
			const { count, tests } = vectors[index];
			return el("div", "", vector(index), ` ran ${counted(count, "time")}`,
				tests.length > 0 && `, in ${someOf(tests)}`);
		}),
	];
}

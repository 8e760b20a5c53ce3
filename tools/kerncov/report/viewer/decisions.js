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
 * A key, and then each condition's pair of vectors. The outcome is that of the test as a whole.
 * @param {Decision} decision
 * @returns {Child[]}
 */
function decisionDetails({ text, negated = false, conditions, vectors }) {
	const key = `One letter for each of ${conditions.map((each) => `\`${each.text}\``).join(", ")}: ` +
		`T is true, F is false, and - is not evaluated. After → is \`${negated ? `!(${text})` : text}\`.`;
	return [vectors.length > 0 && el("div", "quiet", withCode(key)), ...conditions.flatMap((condition) => [
		el("div", "", el("code", "", condition.text), `: ${conditionState(condition)}`),
		...(condition.pair ?? []).map((index) => {
			const { values, outcome, count, tests } = vectors[index];
			return el("div", "", chip(`${[...values].join(" ")} → ${outcome !== negated}`, !count),
				count ? ` ran ${counted(count, "time")}` : " never ran",
				tests.length > 0 && `, in ${someOf(tests)}`);
		}),
	])];
}

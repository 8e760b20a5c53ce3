// SPDX-License-Identifier: GPL-2.0
// The lists of folders and files, and of functions.

/**
 * @template Row
 * @typedef {{title: string, classes?: string, key: (row: Row) => number | string,
 *	cell: (row: Row) => Child[], downwards?: boolean}} Column
 */
/**
 * A file, a folder of several, or a function, which has its @place and its @calls.
 * @typedef {{name: string, label: string, href: string, files: number, totals: Totals,
 *	place?: string, calls?: number}} Entry
 */

// A whole kernel has tens of thousands of functions.
const ROWS_AT_ONCE = 300;

/**
 * @param {Entry} entry
 * @returns {number}
 */
function notRun({ totals: { lines } }) {
	return lines.all - lines.hit;
}

/**
 * What has exactly the name that was searched for is first, and of equals the one with more to test.
 * @param {Entry[]} rows
 * @param {Column<Entry>} column
 * @param {boolean} downwards
 * @param {string} search
 * @returns {Entry[]}
 */
function sorted(rows, { key }, downwards, search) {
	const sign = downwards ? -1 : 1;
	return rows.map((row) => ({ row, key: key(row), exact: row.label.split("/").pop()?.toLowerCase() === search }))
		.sort((a, b) => Number(b.exact) - Number(a.exact) ||
			(a.key < b.key ? -sign : a.key > b.key ? sign : notRun(b.row) - notRun(a.row)))
		.map(({ row }) => row);
}

/**
 * A table that sorts by the column whose title is clicked. The address keeps the order.
 * @param {Entry[]} rows
 * @param {Column<Entry>[]} columns
 * @param {string} usual a column's index, after a "-" if that is downwards
 * @param {string} search
 * @returns {HTMLElement}
 */
function sortable(rows, columns, usual, search) {
	const box = el("div");
	const draw = () => {
		const asked = parameters().get("sort") ?? "";
		const order = /^-?\d$/.test(asked) && columns[Math.abs(Number(asked))] ? asked : usual;
		const [chosen, downwards] = [Math.abs(Number(order)), order.startsWith("-")];
		const all = sorted(rows, columns[chosen], downwards, search);
		const [body, more] = [el("tbody"), el("button", "more")];
		/** @param {number} count */
		const showUpTo = (count) => {
			body.append(...all.slice(body.rows.length, count).map((row) =>
				el("tr", "", columns.map((column) => el("td", column.classes, column.cell(row))))));
			more.textContent = `Show more of the other ${WHOLE.format(all.length - body.rows.length)}`;
			more.hidden = body.rows.length === all.length;
		};
		const titles = columns.map((column, index) => {
			const button = el("button", "", column.title);
			const title = el("th", column.classes, button);
			if (index === chosen) title.ariaSort = downwards ? "descending" : "ascending";
			button.onclick = () => {
				remember({ rows: 0 }, { sort: `${(index === chosen ? !downwards : column.downwards) ? "-" : ""}${index}` });
				draw();
				one("[aria-sort] button", box).focus();
			};
			return title;
		});
		more.onclick = () => {
			showUpTo(body.rows.length + ROWS_AT_ONCE);
			remember({ rows: body.rows.length });
		};
		showUpTo(history.state?.rows || ROWS_AT_ONCE);
		box.replaceChildren(el("table", "", el("thead", "", el("tr", "", titles)), body), more);
	};
	if (rows.length) draw();
	else box.append(el("p", "empty", "Nothing matches."));
	return box;
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Ratio} of
 * @param {string} [classes]
 * @returns {Column<Row>}
 */
function ratioColumn(title, of, classes = "") {
	return {
		title,
		classes: `ratio ${classes}`,
		key: (row) => of(row).all ? of(row).hit / of(row).all : 2,
		cell: (row) => of(row).all
			? [el("span", "figures", el("span", "", percent(of(row))),
				el("span", "quiet", `${of(row).hit}/${of(row).all}`)), bar(of(row))]
			: ["–"],
	};
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} key
 * @param {string} [classes]
 * @returns {Column<Row>}
 */
function numberColumn(title, key, classes = "") {
	return {
		title, key, classes: `number ${classes}`, downwards: true,
		cell: (row) => [WHOLE.format(key(row))],
	};
}

/**
 * A page with a search field. The address keeps what that holds.
 * @param {Record<string, Child[]>} slots
 * @param {string} hint
 * @param {(search: string) => HTMLElement | Promise<HTMLElement>} table
 * @returns {Promise<DocumentFragment>}
 */
async function listPage(slots, hint, table) {
	const page = fill("list-page", slots);
	const field = /** @type {HTMLInputElement} */ (one("input", page));
	const place = one('[data-slot="table"]', page);
	const draw = async () => {
		const search = field.value;
		const found = await table(search.toLowerCase().replace(/\(\)?/g, "").trim());
		if (search === field.value) place.replaceChildren(found);
	};
	field.placeholder = `${hint}  ( / )`;
	field.value = parameters().get("q") ?? "";
	let drawn = draw();
	field.oninput = () => {
		remember({ rows: 0 }, { q: field.value });
		drawn = draw();
	};
	field.onkeydown = async ({ key }) => {
		await drawn;
		if (key === "Enter") one("tbody a", place)?.click();
	};
	await drawn;
	return page;
}

/**
 * @param {Entry[]} entries
 * @param {string} search
 * @returns {Entry[]} those that have all of its words
 */
function matching(entries, search) {
	const words = search.split(" ");
	return !search ? entries : entries.filter(({ name }) => {
		const text = name.toLowerCase();
		return words.every((word) => text.includes(word));
	});
}

/**
 * The entry for one file, or for the deepest folder that holds several.
 * @param {FileSummary[]} files
 * @param {string} folder
 * @returns {Entry}
 */
function entryOf(files, folder) {
	/** @type {Totals} */
	const totals = {};
	let name = files[0].name;
	for (const file of files) {
		while (name && file.name !== name && !(name.endsWith("/") && file.name.startsWith(name)))
			name = name.replace(/[^/]*\/?$/, "");
		for (const [key, { hit, all }] of Object.entries(file.totals))
			totals[key] = { hit: hit + (totals[key]?.hit ?? 0), all: all + (totals[key]?.all ?? 0) };
	}
	return { name, label: name.slice(folder.length), files: files.length, totals, href: address(name) };
}

/**
 * @param {Summary} summary
 * @returns {Promise<Entry[]>}
 */
async function functionEntries(summary) {
	const { files } = /** @type {{files: {functions?: Func[]}[]}} */ (await load("functions"));
	return files.flatMap(({ functions = [] }, index) => {
		const file = summary.files[index].name;
		const start = address(file).split("?")[0];
		const end = query();
		return functionsIn(functions, index).filter((fn) => !fn.excluded).map((fn) => ({
			name: `${fn.name} ${file}`, label: fn.name, href: `${start}:${fn.line}${end}`, files: 0,
			place: `${file}:${fn.line}`, calls: fn.count,
			totals: { lines: fn.lines, functions: { hit: Number(fn.count > 0), all: 1 } },
		}));
	});
}

/** @type {Column<Entry>} */
const NAME_COLUMN = {
	title: "Name",
	key: (entry) => `${entry.files > 1 ? 0 : 1}${entry.label}`,
	cell: (entry) => [
		link(entry.href, entry.label, entry.files > 1 ? "folder" : ""),
		entry.files > 1 && el("span", "quiet wide", ` ${counted(entry.files, "file")}`),
		entry.place && el("span", "quiet place", ` ${entry.place}`),
	],
};

/**
 * Searching finds the files, their functions, and a line as in "file.c:12".
 * @param {Summary} summary
 * @param {Record<string, Child[]>} slots
 * @param {string} folder
 * @param {Entry[]} entries before a search
 * @param {string} order
 * @returns {Promise<DocumentFragment>}
 */
function fileList(summary, slots, folder, entries, order) {
	const files = summary.files.filter((file) => !file.excluded && file.name.startsWith(folder))
		.map((file) => entryOf([file], folder));
	const columns = [NAME_COLUMN, numberColumn("Not run", notRun), ...Object.keys(summary.totals).map((key) =>
		ratioColumn(MEASURES[key], (/** @type {Entry} */ entry) => entry.totals[key] ?? { hit: 0, all: 0 },
			{ lines: "", branches: "", regions: "widest" }[key] ?? "wide"))];
	/** @type {Promise<Entry[]> | undefined} */
	let functions;
	return listPage(slots, `Search ${counted(files.length, "file")} and their functions`, async (search) => {
		const [, name, line] = search.match(/^(.+?):(\d+)(?::\d*)*$/) ?? [];
		if (line) {
			return sortable(matching(files, name).map((file) =>
				({ ...file, label: `${file.label}:${line}`, href: address(file.name, Number(line)) })),
			columns, order, `${name}:${line}`);
		}
		if (!search) return sortable(entries, columns, order, search);
		functions ??= functionEntries(summary);
		return sortable([...matching(files, search), ...(await functions).filter(({ label, place }) =>
			place?.startsWith(folder) && label.toLowerCase().includes(search))], columns, order, search);
	});
}

/**
 * @param {Summary} summary
 * @param {string} folder "" for the top, or else with a slash at its end
 * @returns {Promise<DocumentFragment>}
 */
function folderPage(summary, folder) {
	const files = summary.files.filter((file) => !file.excluded && file.name.startsWith(folder));
	if (!files.length) throw new Error(`This report has no folder ${folder}.`);
	const { name: top, totals } = entryOf(files, "");
	const depth = files.length > 1 ? top.length : folder.length;
	/** @type {Map<string, FileSummary[]>} */
	const groups = new Map();
	for (const file of files) {
		const part = file.name.slice(depth).split("/")[0];
		if (!groups.get(part)?.push(file)) groups.set(part, [file]);
	}
	return fileList(summary, {
		title: crumbs(summary, folder),
		banners: [...folder ? [] : crashBanners(summary), ...banners(summary)],
		cards: cards(totals, folder || view.files ? undefined : summary.base?.totals),
		before: folder ? [] : [gapsPanel(summary)],
		after: folder ? [] : [testsPanel(summary)],
	}, folder, [...groups.values()].map((group) => entryOf(group, folder)), "0");
}

/**
 * @param {Summary} summary
 * @returns {Promise<DocumentFragment>}
 */
function filesPage(summary) {
	return fileList(summary, { title: ["All files"], banners: banners(summary) }, "",
		summary.files.filter((file) => !file.excluded).map((file) => entryOf([file], "")), "-1");
}

/**
 * @param {Summary} summary
 * @returns {Promise<DocumentFragment>}
 */
async function functionsPage(summary) {
	const rows = await functionEntries(summary);
	/** @type {Column<Entry>[]} */
	const columns = [
		{ ...NAME_COLUMN, title: "Function" },
		numberColumn("Not run", notRun),
		ratioColumn("Lines", ({ totals }) => totals.lines),
		numberColumn("Calls", ({ calls = 0 }) => calls, "wide"),
	];
	return listPage({ title: ["Functions"], banners: banners(summary) }, `Search ${counted(rows.length, "function")}`,
		(search) => sortable(matching(rows, search), columns, "-1", search));
}

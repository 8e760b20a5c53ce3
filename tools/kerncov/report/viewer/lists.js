// SPDX-License-Identifier: GPL-2.0
// The lists of folders and files, and of functions.

/**
 * @template Row
 * @typedef {{title: string, classes?: string, key: (row: Row) => number | string,
 *	cell: (row: Row) => Child[], downwards?: boolean}} Column
 */
/** @typedef {{name: string, label: string, files: number, totals: Totals}} Entry */

// A whole kernel has tens of thousands of functions.
const ROWS_AT_ONCE = 300;

/**
 * A table that sorts by the column whose title is clicked.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {{column: number, downwards: boolean}} order is kept up to date
 * @returns {HTMLElement}
 */
function sortable(rows, columns, order) {
	const box = el("div");
	/** @param {number} limit */
	const draw = (limit) => {
		const { key } = columns[order.column];
		const sign = order.downwards ? -1 : 1;
		const sorted = rows.map((row) => ({ row, key: key(row) }))
			.sort((a, b) => a.key < b.key ? -sign : a.key > b.key ? sign : 0);
		const titles = columns.map((column, index) => {
			const button = el("button", "", column.title);
			const title = el("th", column.classes, button);
			if (index === order.column) title.ariaSort = order.downwards ? "descending" : "ascending";
			button.onclick = () => {
				order.downwards = index === order.column ? !order.downwards : !!column.downwards;
				order.column = index;
				draw(ROWS_AT_ONCE);
				one("[aria-sort] button", box).focus();
			};
			return title;
		});
		const body = sorted.slice(0, limit).map(({ row }) =>
			el("tr", "", columns.map((column) => el("td", column.classes, column.cell(row)))));
		const more = el("button", "more", `Show more of the other ${WHOLE.format(rows.length - limit)}`);
		more.onclick = () => draw(4 * limit);
		box.replaceChildren(el("table", "", el("thead", "", el("tr", "", titles)), el("tbody", "", body)));
		if (rows.length > limit) box.append(more);
	};
	if (rows.length) draw(ROWS_AT_ONCE);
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
			? [el("span", "quiet", `${of(row).hit}/${of(row).all}`), percent(of(row)), bar(of(row))]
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
 * A page with a search field. The table gets a test of whether a text has all its words, or null.
 * @param {Record<string, Child[]>} slots
 * @param {string} hint
 * @param {(wanted: ((text: string) => boolean) | null) => HTMLElement} table
 * @returns {DocumentFragment}
 */
function listPage(slots, hint, table) {
	const page = fill("list-page", { ...slots, table: [table(null)] });
	const search = /** @type {HTMLInputElement} */ (one("input", page));
	const place = one('[data-slot="table"]', page);
	search.placeholder = `${hint}  ( / )`;
	search.oninput = () => {
		const words = search.value.toLowerCase().split(" ").filter(Boolean);
		place.replaceChildren(table(words.length
			? (text) => words.every((word) => text.toLowerCase().includes(word)) : null));
	};
	search.onkeydown = (event) => {
		if (event.key === "Enter") one("tbody a", place)?.click();
	};
	return page;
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
	return { name, label: name.slice(folder.length), files: files.length, totals };
}

const fileOrder = { column: 0, downwards: false };

/**
 * @param {Summary} summary
 * @param {string} folder "" for the top, or else with a slash at its end
 * @returns {DocumentFragment}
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

	/** @type {Column<Entry>[]} */
	const columns = [
		{
			title: "Name",
			key: (entry) => `${entry.files > 1 ? 0 : 1}${entry.label}`,
			cell: (entry) => [
				link(address(entry.name), entry.label, entry.files > 1 ? "folder" : ""),
				entry.files > 1 && el("span", "quiet wide", ` ${counted(entry.files, "file")}`),
			],
		},
		numberColumn("Not run", ({ totals: { lines } }) => lines.all - lines.hit, "wide"),
		...Object.keys(totals).map((key) => ratioColumn(MEASURES[key],
			(/** @type {Entry} */ entry) => entry.totals[key],
			key === "functions" || key === "regions" ? "wide" : "")),
	];
	return listPage({
		title: crumbs(summary, folder),
		banners: banners(summary),
		cards: cards(totals, folder ? undefined : summary.base?.totals),
	}, `Search ${counted(files.length, "file")}`, (wanted) => {
		const shown = wanted ? files.filter((file) => wanted(file.name)).map((file) => [file])
			: [...groups.values()];
		return sortable(shown.map((group) => entryOf(group, folder)), columns, fileOrder);
	});
}

const functionOrder = { column: 2, downwards: true };

/**
 * @param {Summary} summary
 * @returns {Promise<DocumentFragment>}
 */
async function functionsPage(summary) {
	const { files } = /** @type {{files: {functions?: Func[]}[]}} */ (await load("functions"));
	const rows = files.flatMap(({ functions = [] }, index) => functions.filter((fn) => !fn.excluded)
		.map((fn) => ({ fn, file: summary.files[index].name })));
	/** @type {Column<{fn: Func, file: string}>[]} */
	const columns = [
		{
			title: "Function",
			key: ({ fn }) => fn.name,
			cell: ({ fn, file }) => [link(address(file, fn.line), fn.name)],
		},
		{
			title: "File",
			classes: "quiet wide",
			key: ({ file }) => file,
			cell: ({ fn, file }) => [`${file}:${fn.line}`],
		},
		numberColumn("Lines not run", ({ fn }) => fn.lines.all - fn.lines.hit),
		ratioColumn("Lines", ({ fn }) => fn.lines),
		numberColumn("Calls", ({ fn }) => fn.count, "wide"),
	];
	return listPage({ title: ["Functions"], banners: banners(summary) },
		`Search ${counted(rows.length, "function")}`, (wanted) => sortable(
			wanted ? rows.filter(({ fn, file }) => wanted(`${fn.name} ${file}`)) : rows,
			columns, functionOrder));
}

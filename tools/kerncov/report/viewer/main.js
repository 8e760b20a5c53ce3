// SPDX-License-Identifier: GPL-2.0
// Which page an address means: "#/folder/", "#/folder/file.c:LINE", or one of PAGES.
// After a "?" come the test whose view it is, and a list's search and order.

/** @type {Map<string, (summary: Summary) => Node | Promise<Node>>} */
const PAGES = new Map(Object.entries({
	files: filesPage, functions: functionsPage, patch: patchPage, lost: lostPage, about: aboutPage,
}));

/** @type {string | undefined} The page of lines that is shown, and its view. */
let shownLines;

/**
 * @param {Summary} summary
 * @param {string} place
 * @returns {{make: () => Node | Promise<Node>, title: string, hasLines?: boolean}}
 */
function findPage(summary, place) {
	const page = PAGES.get(place);
	if (page) return { make: () => page(summary), title: place, hasLines: place === "patch" };
	if (!place.startsWith("/")) throw new Error(`This report has no page ${place}.`);
	const name = decodeURIComponent(place.slice(1));
	if (!name || name.endsWith("/")) return { make: () => folderPage(summary, name), title: name };
	const index = summary.files.findIndex((file) => file.name === name && !file.excluded);
	if (index < 0) throw new Error(`This report has no file ${name}.`);
	return { make: () => sourcePage(summary, index), title: name, hasLines: true };
}

/**
 * @param {Summary} summary
 * @param {string} place
 */
function showHeader(summary, place) {
	const modes = new Set(summary.builds.map((build) => build.mode));
	one("#subject").textContent = [
		...summary.releases, ...modes, summary.tests.length && counted(summary.tests.length, "test"),
	].filter(Boolean).join(" · ");
	one('[data-page="patch"]').hidden = !summary.patch;
	one('[data-page="lost"]').hidden = !summary.base;
	for (const tab of document.querySelectorAll("nav a")) {
		const page = tab.getAttribute("data-page");
		tab.setAttribute("href", `#${page}${query()}`);
		tab.ariaCurrent = page === (PAGES.has(place) ? place : "/") ? "page" : null;
	}
	one("#view").hidden = view.name === undefined;
	one("#view").replaceChildren("Only what ", el("code", "", view.name), " ran. ",
		link(location.hash.split("?")[0], "Show all tests"));
}

/** @param {string | undefined} line as the address has it */
function showLine(line) {
	const row = document.getElementById(`L${line}`);
	document.querySelector(".banner.astray")?.remove();
	choose(row, row ? detailsOfRow.get(row)?.() : undefined);
	if (row || !line) return;
	one('[data-slot="banners"]').prepend(el("p", "banner astray", `This page has no line ${line}.`));
	scrollTo(0, 0);
}

/** @param {string} hash */
async function show(hash) {
	const whole = /** @type {Summary} */ (await load("summary"));
	const [place, line] = (hash.slice(1).split("?")[0] || (whole.patch ? "patch" : "/")).split(":");
	const summary = await summaryIn(whole, parameters().get("test"));
	showHeader(summary, place);
	const { make, title, hasLines } = findPage(summary, place);
	const page = hasLines && shownLines === place + query() ? null : await make();
	// The reader may have gone on while the data was loading.
	if (hash !== location.hash) return;
	if (page) {
		one("main").replaceChildren(page);
		document.title = `${title && `${title} · `}Coverage of ${summary.root.split("/").pop() || "all files"}`;
		shownLines = hasLines ? place + query() : undefined;
		scrollTo(0, 0);
	}
	if (hasLines) showLine(line);
	if (history.state?.scroll !== undefined) scrollTo(0, history.state.scroll);
}

async function route() {
	const hash = location.hash;
	one("main").ariaBusy = "true";
	try {
		await show(hash);
	} catch (error) {
		shownLines = undefined;
		one("main").replaceChildren(el("p", "empty", error instanceof URIError
			? "This address is not one of the report's." : error instanceof Error ? error.message : ""));
	}
	if (hash === location.hash) one("main").ariaBusy = "false";
}

addEventListener("keydown", (event) => {
	const { target, key } = event;
	if (event.ctrlKey || event.metaKey || event.altKey ||
		target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return;
	if (key === "n" || key === "p") step(key === "p");
	else if (key === "/") document.querySelector("input")?.focus();
	else if (key === "Escape") document.querySelector(".line .details")?.remove();
	else return;
	event.preventDefault();
});

// A click anywhere on a line chooses it, unless it ends a selection of text.
addEventListener("click", ({ target }) => {
	if (!(target instanceof Element)) return;
	const anchor = target.closest("a");
	if (anchor) remember({ scroll: scrollY });
	if (anchor?.href === location.href) route();
	if (anchor || target.closest(".details") || !getSelection()?.isCollapsed) return;
	target.closest(".line[id]")?.querySelector("a")?.click();
});

history.scrollRestoration = "manual";
addEventListener("beforeunload", () => remember({ scroll: scrollY }));
addEventListener("copy", copyLines);
addEventListener("hashchange", route);
one("main").replaceChildren();
route();

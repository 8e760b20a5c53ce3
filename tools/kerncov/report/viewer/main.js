// SPDX-License-Identifier: GPL-2.0
// Which page an address means: "#/folder/", "#/folder/file.c:LINE", or one of PAGES.

/** @type {Map<string, (summary: Summary) => Node | Promise<Node>>} */
const PAGES = new Map(Object.entries({
	functions: functionsPage, patch: patchPage, lost: lostPage, about: aboutPage,
}));

/** @type {string | undefined} The address that is shown, without its line. */
let shownPlace;

/**
 * @param {Summary} summary
 * @param {string} place
 * @returns {Promise<{make: () => Node | Promise<Node>, title: string, source?: Source}>}
 */
async function findPage(summary, place) {
	const page = PAGES.get(place);
	if (page) return { make: () => page(summary), title: place };
	const name = decodeURIComponent(place.slice(1));
	if (!name || name.endsWith("/")) return { make: () => folderPage(summary, name), title: name };
	const index = summary.files.findIndex((file) => file.name === name && !file.excluded);
	if (index < 0) throw new Error(`This report has no file ${name}.`);
	const source = /** @type {Source} */ (await load(String(index)));
	return { make: () => sourcePage(summary, summary.files[index], source), title: name, source };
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
	for (const tab of document.querySelectorAll("nav a"))
		tab.ariaCurrent = tab.getAttribute("data-page") === (PAGES.has(place) ? place : "files") ? "page" : null;
}

/** @param {string} hash */
async function show(hash) {
	const summary = /** @type {Summary} */ (await load("summary"));
	const [place, line] = (hash.slice(1) || (summary.patch ? "patch" : "/")).split(":");
	showHeader(summary, place);
	const { make, title, source } = await findPage(summary, place);
	const page = place === shownPlace ? null : await make();
	// The reader may have gone on while the data was loading.
	if (hash !== location.hash) return;
	if (page) {
		one("main").replaceChildren(page);
		document.title = `${title && `${title} · `}Coverage of ${summary.root.split("/").pop() || "all files"}`;
		shownPlace = place;
		scrollTo(0, 0);
	}
	const row = document.getElementById(`L${line}`);
	choose(row);
	row?.append((source && lineDetails(summary, source, Number(line))) ?? "");
}

async function route() {
	one("main").ariaBusy = "true";
	try {
		await show(location.hash);
	} catch (error) {
		shownPlace = undefined;
		one("main").replaceChildren(el("p", "empty", error instanceof Error ? error.message : ""));
	}
	one("main").ariaBusy = "false";
}

addEventListener("keydown", (event) => {
	if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
	if (event.key === "n" || event.key === "p") goToNeverRan(event.key === "p");
	else if (event.key === "/") document.querySelector("input")?.focus();
	else return;
	event.preventDefault();
});

// A click anywhere on a line chooses it, unless it ends a selection of text.
addEventListener("click", ({ target }) => {
	if (!(target instanceof Element) || target.closest("a, .details") || !getSelection()?.isCollapsed) return;
	target.closest(".line[id]")?.querySelector("a")?.click();
});

addEventListener("hashchange", route);
route();

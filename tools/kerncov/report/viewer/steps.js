// SPDX-License-Identifier: GPL-2.0
// Choosing a line, and stepping through those that have something left to test.

/** @returns {number} where the part of the window begins that the toolbar leaves free */
function freeTop() {
	return document.querySelector(".toolbar")?.getBoundingClientRect().height ?? 0;
}

/**
 * Scroll as little as shows all of the row, or else its start.
 * @param {Element} row
 */
function reveal(row) {
	const { top, bottom } = row.getBoundingClientRect();
	const room = top - freeTop();
	if (bottom < 0 || top > innerHeight) row.scrollIntoView({ block: bottom - top > innerHeight / 2 ? "start" : "center" });
	else if (room < 0 || bottom > innerHeight) scrollBy(0, Math.min(room, Math.max(bottom + 8 - innerHeight, 0)));
}

/**
 * @param {HTMLElement | null} row
 * @param {Child} [details]
 */
function choose(row, details) {
	const before = row?.getBoundingClientRect().top ?? 0;
	document.querySelector(".chosen")?.classList.remove("chosen");
	document.querySelector(".line .details")?.remove();
	showPosition(row);
	if (!row) return;
	row.classList.add("chosen");
	row.append(details || "");
	// Details above it have gone, and it must stay under the pointer.
	scrollBy(0, row.getBoundingClientRect().top - before);
	reveal(row);
	if (details instanceof Element) reveal(details);
}

/** @param {Element | null} row */
function showPosition(row) {
	const rows = [...document.querySelectorAll(".line.todo")];
	const place = document.querySelector('[data-slot="position"]');
	const index = row ? rows.indexOf(row) : -1;
	if (place) place.textContent = index < 0 ? `${rows.length} to test` : `${index + 1} of ${rows.length}`;
}

/**
 * The index of the first row for which a test holds that holds for all later ones too.
 * @param {Element[]} rows
 * @param {(row: Element) => boolean} holds
 * @returns {number}
 */
function firstWhere(rows, holds) {
	let [low, high] = [0, rows.length];
	while (low < high) {
		const middle = (low + high) >> 1;
		if (holds(rows[middle])) high = middle;
		else low = middle + 1;
	}
	return low;
}

/**
 * Go on from the chosen line if it is in view, and else from what is.
 * @param {boolean} backwards
 */
function step(backwards) {
	const rows = [...document.querySelectorAll(".line.todo")];
	const chosen = document.querySelector(".chosen");
	const box = chosen?.getBoundingClientRect();
	const here = chosen && box && box.bottom > freeTop() && box.top < innerHeight ? chosen : undefined;
	const first = firstWhere(rows, (row) => here
		? !(row.compareDocumentPosition(here) & Node.DOCUMENT_POSITION_FOLLOWING)
		: row.getBoundingClientRect().top >= freeTop());
	const index = backwards ? first - 1 : first + Number(rows[first] === here);
	const anchor = rows.at(index % rows.length)?.querySelector("a");
	if (!anchor) return;
	if (!(document.activeElement instanceof HTMLButtonElement)) anchor.focus({ preventScroll: true });
	history.replaceState(null, "", anchor.href);
	route();
}

/**
 * The bar above some lines.
 * @param {Child[]} title
 * @param {HTMLElement[]} rows
 * @param {HTMLOptionElement[]} options for its menu, whose values are addresses
 * @returns {DocumentFragment}
 */
function linesBar(title, rows, options) {
	const bar = fill("toolbar", { name: title, menu: options });
	const menu = /** @type {HTMLSelectElement} */ (one("select", bar));
	const go = () => {
		if (menu.value) location.hash = menu.value;
	};
	// A key that only moves through the menu changes its value too.
	menu.onkeydown = ({ key }) => {
		menu.onchange = /^(\S|Arrow.*|Home|End|Page.*)$/.test(key) ? null : go;
		if (key === "Enter") go();
	};
	menu.onkeyup = menu.onpointerdown = () => {
		menu.onchange = go;
	};
	menu.onchange = go;
	menu.ariaLabel = options[0].text;
	for (const state of ["injected", "stopped", "absent"])
		one(`.legend .${state}`, bar).hidden = !rows.some((row) => row.classList.contains(state));
	one('[data-slot="next"]', bar).onclick = () => step(false);
	one('[data-slot="previous"]', bar).onclick = () => step(true);
	return bar;
}

/**
 * Lines that are copied are only their source, without counts or remarks.
 * @param {ClipboardEvent} event
 */
function copyLines(event) {
	const selection = getSelection();
	if (!selection?.rangeCount) return;
	const range = selection.getRangeAt(0);
	const texts = [...document.querySelectorAll(".line > .text")].filter((text) => range.intersectsNode(text));
	if (texts.length < 2) return;
	event.clipboardData?.setData("text/plain", texts.map((text) => {
		const part = new Range();
		part.selectNodeContents(text);
		if (text.contains(range.startContainer)) part.setStart(range.startContainer, range.startOffset);
		if (text.contains(range.endContainer)) part.setEnd(range.endContainer, range.endOffset);
		return part.toString();
	}).join("\n"));
	event.preventDefault();
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the descriptor its bounds. The linker reads this before the kernel's
 * own script, so the coverage constructors, which have priority 0, leave
 * .init_array. The runtime calls them once, whether or not the loader runs the
 * others.
 */
SECTIONS {
	.note.gnu.build-id 0 : {
		__kerncov_note = .;
		KEEP(*(.note.gnu.build-id))
		__kerncov_note_end = .;
	}
	.kerncov.ctors 0 : ALIGN(8) {
		__kerncov_ctors = .;
		KEEP(*(.init_array.0 .init_array.00000))
		__kerncov_ctors_end = .;
	}
	__kerncov_pieces 0 : ALIGN(8) {
		__kerncov_pieces_start = .;
		KEEP(*(__kerncov_pieces))
		__kerncov_pieces_end = .;
	}
	__kerncov_calls 0 : ALIGN(4) {
		__kerncov_calls_start = .;
		KEEP(*(__kerncov_calls))
		__kerncov_calls_end = .;
	}
}

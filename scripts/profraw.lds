/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Joins the sections that clang gives each function, whose repeated names the
 * loader would refuse, and gives the descriptor their bounds.
 */
SECTIONS {
	__llvm_prf_data 0 : ALIGN(8) {
		__kerncov_records = .;
		KEEP(*(__llvm_prf_data))
		__kerncov_records_end = .;
	}
	__llvm_prf_cnts 0 : ALIGN(8) {
		__kerncov_counters = .;
		KEEP(*(__llvm_prf_cnts))
		__kerncov_counters_end = .;
	}
	/* The runtime clears bits a word at a time. */
	__llvm_prf_bits 0 : ALIGN(8) {
		__kerncov_bitmap = .;
		KEEP(*(__llvm_prf_bits))
		__kerncov_bitmap_end = .;
		. = ALIGN(8);
	}
	__llvm_prf_names 0 : {
		__kerncov_names = .;
		KEEP(*(__llvm_prf_names))
		__kerncov_names_end = .;
	}
	__llvm_prf_vers 0 : ALIGN(8) {
		__kerncov_versions = .;
		KEEP(*(__llvm_prf_vers))
		__kerncov_versions_end = .;
	}
	__llvm_prf_vals 0 : { *(__llvm_prf_vals) }
	__llvm_covfun 0 : { KEEP(*(__llvm_covfun)) }
	__llvm_covmap 0 : { KEEP(*(__llvm_covmap)) }
	.comment.kerncov 0 : { KEEP(*(.comment.kerncov)) }
	/* The runtime has its own room for values. */
	/DISCARD/ : { *(__llvm_prf_vnds) }
}

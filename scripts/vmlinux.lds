/* SPDX-License-Identifier: GPL-2.0 */
/* kerncov.lds and profraw.lds for vmlinux, whose script includes this among its writable data. */
	. = ALIGN(8);
	__kerncov_pieces : AT(ADDR(__kerncov_pieces) - LOAD_OFFSET) {
		__kerncov_pieces_start = .;
		KEEP(*(__kerncov_pieces))
		__kerncov_pieces_end = .;
		__kerncov_calls_start = .;
		KEEP(*(__kerncov_calls))
		__kerncov_calls_end = .;
		. = ALIGN(8);
	}
#ifdef CONFIG_LLVM_COV_KERNEL
	__llvm_prf_data : AT(ADDR(__llvm_prf_data) - LOAD_OFFSET) {
		__kerncov_records = .;
		KEEP(*(__llvm_prf_data))
		__kerncov_records_end = .;
		. = ALIGN(8);
		__kerncov_versions = .;
		KEEP(*(__llvm_prf_vers))
		__kerncov_versions_end = .;
		*(__llvm_prf_vals)
		*(.bss.__llvm_profile_*)
		*(.rodata.__llvm_profile_*)
		. = ALIGN(8);
	}
	__llvm_prf_cnts : AT(ADDR(__llvm_prf_cnts) - LOAD_OFFSET) {
		__kerncov_counters = .;
		KEEP(*(__llvm_prf_cnts))
		__kerncov_counters_end = .;
		__kerncov_bitmap = .;
		KEEP(*(__llvm_prf_bits))
		__kerncov_bitmap_end = .;
		. = ALIGN(8);
	}
	__llvm_prf_names : AT(ADDR(__llvm_prf_names) - LOAD_OFFSET) {
		__kerncov_names = .;
		KEEP(*(__llvm_prf_names))
		__kerncov_names_end = .;
	}
	__kerncov_resume = ALIGN(8);
	__llvm_covfun 0 : { KEEP(*(__llvm_covfun)) }
	__llvm_covmap 0 : { KEEP(*(__llvm_covmap)) }
	.comment.kerncov 0 : { KEEP(*(.comment.kerncov)) }
	/DISCARD/ : { *(__llvm_prf_vnds) }
	. = __kerncov_resume;
#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_EMBED_H
#define KERNCOV_LIB_EMBED_H

/*
 * Define the text @symbol as the content of a file of the project. The Makefile has the dependency.
 * It is global because -flto may compile this statement apart from the code that uses it.
 */
#define EMBED(symbol, name) \
	extern const char (symbol)[] __attribute__((visibility("hidden"))); \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n" #symbol ":\n" \
		".incbin \"" name "\"\n.byte 0\n.popsection")

#endif /* KERNCOV_LIB_EMBED_H */

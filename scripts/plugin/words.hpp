/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORDS_HPP
#define KERNCOV_WORDS_HPP

#include <string>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>

namespace kerncov
{
inline uint32_t checksum(llvm::StringRef bytes, uint32_t so_far = 0)
{
	return llvm::crc32(so_far, llvm::arrayRefFromStringRef(bytes));
}

/* A part of the notes. Little-endian, as are the machines that kerncov supports. */
struct Words {
	std::string bytes;

	Words &word(uint32_t value)
	{
		for (int shift = 0; shift < 32; shift += 8)
			bytes += static_cast<char>(value >> shift);
		return *this;
	}

	Words &wide(uint64_t value)
	{
		return word(value).word(value >> 32);
	}

	Words &string(llvm::StringRef text)
	{
		word(text.size() / 4 + 1);
		bytes += text;
		bytes.append(4 - text.size() % 4, '\0');
		return *this;
	}

	Words &append(const Words &more)
	{
		bytes += more.bytes;
		return *this;
	}

	/* @content, after its length. */
	Words &part(const Words &content)
	{
		return word(content.bytes.size() / 4).append(content);
	}

	Words &record(uint32_t tag, const Words &content)
	{
		return word(tag).part(content);
	}
};
} // namespace kerncov

#endif /* KERNCOV_WORDS_HPP */

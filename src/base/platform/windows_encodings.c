/* Legacy text encodings, by the code pages of Windows. */
#include "base/platform/encodings.h"
#include "base/platform/windows.h"

#include <stdlib.h>
#include <string.h>

struct mwi_os_encoding {
    UINT code_page;
};

/* Names are in lower case, without hyphens and underscores. */
static UINT named_code_page(const char *name) {
    static const struct {
        const char *name;
        UINT code_page;
    } pages[] = {{"shiftjis", 932},   {"sjis", 932},     {"windows31j", 932}, {"mskanji", 932},
                 {"gb2312", 936},     {"gbk", 936},      {"euccn", 936},      {"gb18030", 936},
                 {"euckr", 949},      {"uhc", 949},      {"big5", 950},       {"eucjp", 20932},
                 {"koi8r", 20866},    {"koi8u", 21866},  {"tis620", 874},     {"ascii", 20127},
                 {"latin1", 28591},   {"latin2", 28592}, {"latin9", 28605},   {"utf8", CP_UTF8},
                 {"macintosh", 10000}};
    for (size_t i = 0; i < ARRAYSIZE(pages); i++) {
        if (strcmp(name, pages[i].name) == 0) {
            return pages[i].code_page;
        }
    }
    return 0;
}

static UINT numbered_code_page(const char *name) {
    static const struct {
        const char *prefix;
        UINT base;
    } families[] = {{"windows", 0}, {"cp", 0}, {"ibm", 0}, {"iso8859", 28590}};
    for (size_t i = 0; i < ARRAYSIZE(families); i++) {
        const size_t length = strlen(families[i].prefix);
        if (strncmp(name, families[i].prefix, length) == 0) {
            char *end = NULL;
            const UINT number = strtoul(name + length, &end, 10);
            return *end == '\0' && number > 0 ? families[i].base + number : 0;
        }
    }
    return 0;
}

mwi_os_encoding *mwi_os_encoding_open(const char *name) {
    char plain[32] = "";
    for (size_t length = 0; *name != '\0' && length + 1 < sizeof plain; name++) {
        if (*name != '-' && *name != '_') {
            plain[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name | 0x20 : *name);
        }
    }
    const UINT named = named_code_page(plain);
    const UINT code_page = named != 0 ? named : numbered_code_page(plain);
    mwi_os_encoding *encoding = IsValidCodePage(code_page) ? malloc(sizeof *encoding) : NULL;
    if (encoding != NULL) {
        encoding->code_page = code_page;
    }
    return encoding;
}

void mwi_os_encoding_close(mwi_os_encoding *encoding) {
    free(encoding);
}

int mwi_os_encoding_decode(mwi_os_encoding *encoding, const char *bytes, size_t size) {
    const UINT page = encoding->code_page;
    const BYTE first = (BYTE)bytes[0];
    if (size == 1 && (page == CP_UTF8 ? first >= 0xc2 : IsDBCSLeadByteEx(page, first))) {
        return MWI_CHARACTER_NEEDS_TWO_BYTES;
    }
    wchar_t character = 0;
    const int count =
        MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes, (int)size, &character, 1);
    return count == 1 ? character : MWI_CHARACTER_INVALID;
}

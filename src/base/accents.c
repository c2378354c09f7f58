#include "base/accents.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/unicode.h"

#include <string.h>

enum {
    FIRST_MARK = 0x300,
    FIRST_CONSONANT = 0x1100,
    CONSONANTS = 19,
    FIRST_VOWEL = 0x1161,
    VOWELS = 21,
    NO_FINAL = 0x11a7,
    FINALS = 28,
    FIRST_SYLLABLE = 0xac00
};

/* Unicode's canonical compositions for Latin, modern Greek, Cyrillic and kana. Each pair is a
 * letter and what the mark makes of it. */
static const struct {
    uint16_t mark;
    const uint_least16_t *pairs;
} compositions[] = {
    {0x0300, u"AÀEÈIÌOÒUÙaàeèiìoòuùÜǛüǜNǸnǹЕЀИЍеѐиѝĒḔēḕŌṐōṑWẀwẁÂẦâầĂẰăằÊỀêềÔỒôồƠỜơờƯỪưừYỲyỳ"},
    {0x0301, u"AÁEÉIÍOÓUÚYÝaáeéiíoóuúyýCĆcćLĹlĺNŃnńRŔrŕSŚsśZŹzźÜǗüǘGǴgǵÅǺåǻÆǼæǽØǾøǿΑΆΕΈΗΉΙΊΟΌΥΎ"
             u"ΩΏϊΐαάεέηήιίϋΰοόυύωώГЃКЌгѓкќÇḈçḉĒḖēḗÏḮïḯKḰkḱMḾmḿÕṌõṍŌṒōṓPṔpṕŨṸũṹWẂwẃÂẤâấĂẮăắÊẾêế"
             u"ÔỐôốƠỚơớƯỨưứ"},
    {0x0302, u"AÂEÊIÎOÔUÛaâeêiîoôuûCĈcĉGĜgĝHĤhĥJĴjĵSŜsŝWŴwŵYŶyŷZẐzẑẠẬạậẸỆẹệỌỘọộ"},
    {0x0303, u"AÃNÑOÕaãnñoõIĨiĩUŨuũVṼvṽÂẪâẫĂẴăẵEẼeẽÊỄêễÔỖôỗƠỠơỡƯỮưữYỸyỹ"},
    {0x0304, u"AĀaāEĒeēIĪiīOŌoōUŪuūÜǕüǖÄǞäǟȦǠȧǡÆǢæǣǪǬǫǭÖȪöȫÕȬõȭȮȰȯȱYȲyȳИӢиӣУӮуӯGḠgḡḶḸḷḹṚṜṛṝ"},
    {0x0306, u"AĂaăEĔeĕGĞgğIĬiĭOŎoŏUŬuŭУЎИЙийуўЖӁжӂАӐаӑЕӖеӗȨḜȩḝẠẶạặ"},
    {0x0307, u"CĊcċEĖeėGĠgġIİZŻzżAȦaȧOȮoȯBḂbḃDḊdḋFḞfḟHḢhḣMṀmṁNṄnṅPṖpṗRṘrṙSṠsṡŚṤśṥŠṦšṧṢṨṣṩTṪtṫWẆ"
             u"wẇXẊxẋYẎyẏſẛ"},
    {0x0308, u"AÄEËIÏOÖUÜaäeëiïoöuüyÿYŸΙΪΥΫιϊυϋЕЁІЇеёіїАӒаӓӘӚәӛЖӜжӝЗӞзӟИӤиӥОӦоӧӨӪөӫЭӬэӭУӰуӱЧӴчӵ"
             u"ЫӸыӹHḦhḧÕṎõṏŪṺūṻWẄwẅXẌxẍtẗ"},
    {0x0309, u"AẢaảÂẨâẩĂẲăẳEẺeẻÊỂêểIỈiỉOỎoỏÔỔôổƠỞơởUỦuủƯỬưửYỶyỷ"},
    {0x030a, u"AÅaåUŮuůwẘyẙ"},
    {0x030b, u"OŐoőUŰuűУӲуӳ"},
    {0x030c, u"CČcčDĎdďEĚeěLĽlľNŇnňRŘrřSŠsšTŤtťZŽzžAǍaǎIǏiǐOǑoǒUǓuǔÜǙüǚGǦgǧKǨkǩƷǮʒǯjǰHȞhȟ"},
    {0x030f, u"AȀaȁEȄeȅIȈiȉOȌoȍRȐrȑUȔuȕѴѶѵѷ"},
    {0x0311, u"AȂaȃEȆeȇIȊiȋOȎoȏRȒrȓUȖuȗ"},
    {0x031b, u"OƠoơUƯuư"},
    {0x0323, u"BḄbḅDḌdḍHḤhḥKḲkḳLḶlḷMṂmṃNṆnṇRṚrṛSṢsṣTṬtṭVṾvṿWẈwẉZẒzẓAẠaạEẸeẹIỊiịOỌoọƠỢơợUỤuụƯỰưự"
             u"YỴyỵ"},
    {0x0324, u"UṲuṳ"},
    {0x0325, u"AḀaḁ"},
    {0x0326, u"SȘsșTȚtț"},
    {0x0327, u"CÇcçGĢgģKĶkķLĻlļNŅnņRŖrŗSŞsşTŢtţEȨeȩDḐdḑHḨhḩ"},
    {0x0328, u"AĄaąEĘeęIĮiįUŲuųOǪoǫ"},
    {0x032d, u"DḒdḓEḘeḙLḼlḽNṊnṋTṰtṱUṶuṷ"},
    {0x032e, u"HḪhḫ"},
    {0x0330, u"EḚeḛIḬiḭUṴuṵ"},
    {0x0331, u"BḆbḇDḎdḏKḴkḵLḺlḻNṈnṉRṞrṟTṮtṯZẔzẕhẖ"},
    {0x3099, u"かがきぎくぐけげこごさざしじすずせぜそぞただちぢつづてでとどはばひびふぶへべほぼ"
             u"うゔゝゞカガキギクグケゲコゴサザシジスズセゼソゾタダチヂツヅテデトドハバヒビフブ"
             u"ヘベホボウヴワヷヰヸヱヹヲヺヽヾ"},
    {0x309a, u"はぱひぴふぷへぺほぽハパヒピフプヘペホポ"},
};

/* Korean syllables are numbered by their parts. */
static uint32_t join_hangul(uint32_t letter, uint32_t next) {
    const uint32_t consonant = letter - FIRST_CONSONANT;
    const uint32_t vowel = next - FIRST_VOWEL;
    if (consonant < CONSONANTS && vowel < VOWELS) {
        return FIRST_SYLLABLE + (consonant * VOWELS + vowel) * FINALS;
    }
    const uint32_t syllable = letter - FIRST_SYLLABLE;
    const bool is_open = syllable < CONSONANTS * VOWELS * FINALS && syllable % FINALS == 0;
    return is_open && next > NO_FINAL && next < NO_FINAL + FINALS ? letter + next - NO_FINAL : 0;
}

/* 0 if the two are not one letter. */
static uint32_t join(uint32_t letter, uint32_t next) {
    for (size_t i = 0; i < MWI_COUNT(compositions); i++) {
        const uint_least16_t *pair = compositions[i].pairs;
        for (; compositions[i].mark == next && pair[0] != 0; pair += 2) {
            if (pair[0] == letter) {
                return pair[1];
            }
        }
    }
    return join_hangul(letter, next);
}

static uint32_t take_character(const char **text) {
    uint32_t character = (uint8_t) * *text;
    if (character < 0x80) {
        *text += character != 0;
        return character;
    }
    const size_t length = mwi_utf8_decode(*text, strnlen(*text, 4), &character);
    *text += mwi_max(length, 1);
    return character;
}

uint32_t mwi_take_letter(const char **text) {
    uint32_t letter = take_character(text);
    for (const char *ahead = *text;; *text = ahead) {
        const uint32_t next = take_character(&ahead);
        const uint32_t joined = next >= FIRST_MARK ? join(letter, next) : 0;
        if (joined == 0) {
            return letter;
        }
        letter = joined;
    }
}

static uint32_t take_folded(const char **text, bool any_case) {
    const uint32_t letter = mwi_take_letter(text);
    return any_case && letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool are_alike(const char *a, const char *b, bool any_case) {
    if (a == NULL || b == NULL) {
        return false;
    }
    while (*a != '\0' || *b != '\0') {
        if (take_folded(&a, any_case) != take_folded(&b, any_case)) {
            return false;
        }
    }
    return true;
}

bool mwi_names_alike(const char *a, const char *b) {
    return are_alike(a, b, false);
}

bool mwi_names_alike_in_any_case(const char *a, const char *b) {
    return are_alike(a, b, true);
}

uint64_t mwi_name_hash(const char *name) {
    uint64_t hash = 0;
    while (*name != '\0') {
        hash = mwi_hash_mix(hash, mwi_take_letter(&name));
    }
    return hash;
}

uint64_t mwi_name_hash_in_any_case(const char *name, size_t length) {
    uint64_t hash = 0;
    for (const char *end = name + length; name < end;) {
        hash = mwi_hash_mix(hash, take_folded(&name, true));
    }
    return hash;
}

// arch: wh
// C++ that the grammar reads in a surprising way, and less common spellings of common things.
template <bool PAD>
inline void gap() {
    if constexpr (PAD) TTI_SFPNOP;
}

template <int A, int B = 0>
inline void store_sum() {
    TT_SFPSTORE(A + B, 0, ADDR_MOD_3, 0);
}

constexpr int LOW = 1, HIGH = 3;

constexpr int pick(int n) { return n + 1; }
enum class Reg : std::uint8_t { A = 1, B = A << 1, C };

inline void greater() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    gap<(HIGH > LOW)>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    gap<LOW >= HIGH>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void less() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    gap<LOW < HIGH>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void logical() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    gap<LOW && HIGH>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    gap<!LOW>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void product() {
    TTI_SFPMULI(0x4000, 6, 0); // expect: wh=hazard
    store_sum<HIGH * 2>();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    store_sum<LOW * HIGH>();
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    store_sum<LOW & HIGH>();
}

inline void nested_call() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    store_sum<pick(pick(LOW))>();
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=hazard
    store_sum<pick(LOW - 1), LOW>();
}

inline void conditional_argument() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    store_sum<LOW ? HIGH : LOW>();
    TTI_SFPMULI(0x4000, 4, 0); // expect: wh=hazard
    store_sum<1 << 2>();
}

inline void casts() {
    TT_SFPMULI(0x4000, (std::uint32_t)Reg::C, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, std::uint32_t(Reg::B), 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, int{4}, 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, (HIGH)-1, 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, (LOW) * (HIGH), 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void literals() {
    TT_SFPMULI(0x4000, 0b101, 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 07, 0); // expect: wh=hazard
    TTI_SFPSTORE(7, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, 0x0'3u, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, '1' - '0', 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, '\x02', 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void range_test(int n) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (LOW < n || n > LOW - 3 || n < 0) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void direct_initialisers() {
    const std::uint32_t a(2), b{3};
    std::uint32_t c(a);
    TT_SFPMULI(0x4000, c, 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, b, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void static_constants() {
    static constexpr std::uint32_t a = 2;
    static const std::uint32_t table[] = {a, 3};
    TT_SFPMULI(0x4000, table[0], 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void expression_statements(bool pad) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    pad ? gap<true>() : gap<false>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    (void)gap<true>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void pragma_before_body(bool pad) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (pad)
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void dangling_else(bool a, bool b) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (a)
        if (b)
            TTI_SFPNOP;
        else
            TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void block_with_break(bool skip) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    do {
        if (skip) break;
        TTI_SFPNOP;
    } while (false);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void returns_a_call() {
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    return store_sum<1>();
}

inline void attributes([[maybe_unused]] const std::uint32_t reg) {
    [[maybe_unused]] const std::uint32_t copy = reg;
    TT_SFPMULI(0x4000, copy, 0); // expect: wh=hazard
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
}

inline void unknown_macro_without_semicolon() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    FROM_ELSEWHERE store_sum<1>();
    TTI_SFPNOP;
}

inline void unknown_macro_before_instruction() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    FROM_ELSEWHERE TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
    TTI_SFPNOP;
}

inline void unsigned_difference() {
    for (std::uint32_t i = 0; i < 1; i++) {
        TT_SFPMULI(0x4000, (i - 1) % 4, 0); // expect: wh=hazard
        TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    }
}

inline auto trailing_return(std::uint32_t reg) noexcept -> void {
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
}

extern "C" {
inline void with_linkage() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
}

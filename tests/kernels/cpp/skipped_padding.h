// arch: wh
// A NOP that is in the text, but is not always issued.
inline int pad() {
    TTI_SFPNOP;
    return 0;
}

template <int N> struct Gap { static void fill() { TTI_SFPNOP; } };
template <> inline void Gap<1>::fill() {}

inline void unevaluated() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    bool never_throws = noexcept(pad());
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void specialised_member() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Gap<1>::fill();
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void unsigned_difference(std::uint32_t n) {
    if (n < 5) TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    if (n - 1 < 4) TTI_SFPNOP;
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    if (n >= 1 && n < 5) TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    if (n - 1 < 4) TTI_SFPNOP;
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void signed_difference(int n) {
    if (n < 5) TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    if (n - 1 < 4) TTI_SFPNOP;
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void jumps_in_assembly(int n) {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=uncertain:unsupported
    asm volatile("beqz %0, 1f\n sfpnop\n 1:" : : "r"(n));
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=uncertain:unsupported
    asm volatile goto("j %l0" : : : : out);
    TTI_SFPNOP;
out:
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

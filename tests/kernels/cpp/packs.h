// arch: wh
// Parameter packs, folds, and functions passed as arguments.
template <std::uint32_t REG>
inline void scale_apart() {
    TT_SFPMULI(0x4000, REG, 0); // expect: wh=safe
}

template <std::uint32_t REG>
inline void scale_together() {
    TT_SFPMULI(0x4000, REG, 0); // expect: wh=hazard
}

template <std::uint32_t... REGS>
inline void all_apart() {
    (scale_apart<REGS>(), ...);
}

template <std::uint32_t... REGS>
inline void all_together() {
    (..., scale_together<REGS>());
}

template <std::uint32_t... REGS>
constexpr std::uint32_t sum = (1 + ... + REGS);

template <typename... Regs>
inline void store_all(Regs... regs) {
    ([&] { TT_SFPSTORE(regs, 0, ADDR_MOD_3, 0); }(), ...);
}

template <std::size_t... I>
inline void store_each(std::index_sequence<I...>) {
    (store_all(I), ...);
}

template <int I, int END, typename F>
inline void static_for(F&& body) {
    if constexpr (I < END) {
        body(std::integral_constant<int, I>{});
        static_for<I + 1, END>(body);
    }
}

template <std::size_t COUNT>
inline void store_last(const std::uint32_t (&regs)[COUNT]) {
    TT_SFPSTORE(regs[COUNT - 1], 0, ADDR_MOD_3, 0);
}

template <void (*BETWEEN)()>
inline void around() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    BETWEEN();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <typename F, typename... Args>
inline void twice(F body, Args&&... args) {
    body(std::forward<Args>(args)...);
    body(args...);
    TTI_SFPNOP;
}

inline void pad() { TTI_SFPNOP; }

inline void nothing() {}

inline void scale(std::uint32_t reg) {
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
}

struct Functor {
    void operator()() const { TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0); }
};

inline void folds() {
    all_apart<0, 1, 2>();
    all_together<3, 4, 4>();
    TTI_SFPNOP;
}

inline void fold_with_start() {
    TT_SFPMULI(0x4000, (sum<1, 2>), 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

inline void arguments() {
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=safe
    store_all(0, 1);
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    store_all(1, 0);
}

inline void sequence() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    store_each(std::make_index_sequence<3>{});
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=safe
    store_each(std::make_index_sequence<3>{});
}

inline void unrolled() {
    static_for<0, 4>([](auto i) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
    });
    static_for<0, 2>([](auto i) {
        TT_SFPMULI(0x4000, decltype(i)::value + 4, 0); // expect: wh=hazard
    });
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void deduced_length() {
    const std::uint32_t regs[] = {1, 2};
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=hazard
    store_last(regs);
}

inline void passed() {
    around<pad>();
    around<&pad>();
    twice(scale, 1);
}

inline void pointer(bool padded) {
    auto between = padded ? pad : nothing;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    between();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void functor() {
    Functor store;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    store();
}

inline void template_lambda() {
    auto store = []<std::uint32_t REG>() { TT_SFPSTORE(REG, 0, ADDR_MOD_3, 0); };
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    store.template operator()<1>();
}

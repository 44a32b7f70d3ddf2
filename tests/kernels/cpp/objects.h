// arch: wh
// Configuration in structs, and kernels written as classes.
struct Plan {
    std::uint32_t in = 0, out = 1;
    bool pad = false;
};

struct Regs {
    static constexpr std::uint32_t TABLE[] = {4, 5};

    enum { TMP = 6 };

    struct Inner {
        static constexpr std::uint32_t X = 7;
    };

    static constexpr std::uint32_t at(std::uint32_t i) { return TABLE[i]; }
};

constexpr Plan PADDED{.out = 0, .pad = true};

constexpr Plan make_plan(std::uint32_t reg) { return {reg, reg, false}; }

constexpr std::array<Plan, 2> PLANS{{{0, 1, false}, {2, 2, false}}};
constexpr std::pair<std::uint32_t, std::uint32_t> PAIRS[] = {{0, 1}, {2, 3}};

struct Padded {
    static void between() { TTI_SFPNOP; }
};

struct Bare {
    static void between() {}
};

class Scaler {
   public:
    explicit Scaler(std::uint32_t reg) : reg_(reg) {}

    void scale() const {
        TT_SFPMULI(0x4000, reg_, 0); // expect: wh=hazard
    }

    void store() const { TT_SFPSTORE(this->reg_, 0, ADDR_MOD_3, 0); }

   private:
    std::uint32_t reg_;
};

template <std::uint32_t REG>
struct Fixed {
    static void twice() {
        once();
        once();
    }

    static void once() { TT_SFPSTORE(REG + 1, 0, ADDR_MOD_3, 0); }
};

struct Loader {
    void load() { TTI_SFPNOP; }
};

struct Child : Loader {};

template <Plan PLAN>
inline void planned() {
    TT_SFPMULI(0x4000, PLAN.out, 0); // expect: wh=safe
    if constexpr (PLAN.pad) TTI_SFPNOP;
    TT_SFPSTORE(PLAN.in, 0, ADDR_MOD_3, 0);
}

inline void by_reference(const Plan& plan) {
    if (plan.pad) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (plan.pad) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void by_pointer(const Plan* plan) {
    if (plan->pad) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (plan->pad) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, plan->in, 0); // expect: wh=hazard
    TT_SFPSTORE(plan->in, 0, ADDR_MOD_3, 0);
}

inline void plans() {
    planned<PADDED>();
    planned<Plan{}>();
}

inline void returned() {
    const auto plan = make_plan(3);
    TT_SFPMULI(0x4000, plan.out, 0); // expect: wh=hazard
    TT_SFPSTORE(plan.in, 0, ADDR_MOD_3, 0);
}

inline void listed() {
    for (const Plan& plan : PLANS) {
        TT_SFPMULI(0x4000, plan.out, 0); // expect: wh=hazard
        TT_SFPSTORE(plan.in, 0, ADDR_MOD_3, 0);
    }
}

inline void pairs() {
    for (auto [from, to] : PAIRS) {
        TT_SFPMULI(0x4000, to, 0); // expect: wh=safe
        TT_SFPSTORE(from, 0, ADDR_MOD_3, 0);
    }
}

inline void members() {
    TT_SFPMULI(0x4000, Regs::TABLE[1], 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, Regs::TMP, 0); // expect: wh=hazard
    TTI_SFPSTORE(6, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, Regs::Inner::X, 0); // expect: wh=hazard
    TTI_SFPSTORE(7, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, Regs::at(0), 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

inline void copied() {
    Plan first;
    Plan second = first;
    second.out = 5;
    TT_SFPMULI(0x4000, first.out, 0); // expect: wh=safe
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void with_constructor() {
    Scaler scaler(2);
    scaler.scale();
    scaler.store();
}

inline void sibling_methods() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Fixed<2>::twice();
}

inline void inherited_method() {
    Child child;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    child.load();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void chosen_type() {
    using Gap = std::conditional_t<(2 > 1), Padded, Bare>;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    Gap::between();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

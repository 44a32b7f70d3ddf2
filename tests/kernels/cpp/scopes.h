// arch: wh
// The same name in several namespaces and classes.
namespace low {
constexpr std::uint32_t REG = 0;

inline void finish() { TTI_SFPNOP; }
}

namespace high {
constexpr std::uint32_t REG = 4;

inline void finish() { TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0); }
}

namespace outer::inner {
enum Slot : std::uint32_t { FIRST = 2, SECOND };
}
namespace shorter = outer::inner;
constexpr std::uint32_t ACC = 1;

struct Base {
    static constexpr std::uint32_t ACC = 5;

    static void pad() { TTI_SFPNOP; }
};

struct Derived : Base {
    static void run() {
        TT_SFPMULI(0x4000, ACC, 0); // expect: wh=hazard
        TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        pad();
        TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    }
};

inline void qualified() {
    TT_SFPMULI(0x4000, low::REG, 0); // expect: wh=safe
    TT_SFPSTORE(high::REG, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, high::REG, 0); // expect: wh=hazard
    high::finish();
}

inline void directive() {
    using namespace high;
    TT_SFPMULI(0x4000, REG, 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 4, 0); // expect: wh=hazard
    finish();
}

inline void declaration() {
    using high::REG;
    using low::finish;
    TT_SFPMULI(0x4000, REG, 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 4, 0); // expect: wh=safe
    finish();
}

inline void aliased() {
    TT_SFPMULI(0x4000, shorter::SECOND, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void local_alias() {
    namespace regs = high;
    TT_SFPMULI(0x4000, regs::REG, 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

inline void type_alias() {
    using Regs = Base;
    TT_SFPMULI(0x4000, Regs::ACC, 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void inherited() {
    TT_SFPMULI(0x4000, Derived::ACC, 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void global_scope() {
    constexpr std::uint32_t ACC = 2;
    TT_SFPMULI(0x4000, ::ACC, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void local_enum() {
    enum class Slot { A = 3, B };
    TT_SFPMULI(0x4000, static_cast<std::uint32_t>(Slot::B), 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

namespace user {
using namespace high;

inline void run() {
    TT_SFPMULI(0x4000, REG, 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}
}

namespace {
constexpr std::uint32_t HIDDEN = 6;
}

inline void anonymous() {
    TT_SFPMULI(0x4000, HIDDEN, 0); // expect: wh=hazard
    TTI_SFPSTORE(6, 0, ADDR_MOD_3, 0);
}

struct Later {
    static void run();
};

inline void Later::run() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

struct Guard {
    ~Guard() { TTI_SFPNOP; }
};

inline void destructor() {
    {
        Guard guard;
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

constexpr int STORED = 1;

inline void local_in_one_build() {
#ifdef SHARED_REGISTER
    TTI_NOP;
#else
    constexpr int STORED = 0;
#endif
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TTI_SFPSTORE(STORED, 0, ADDR_MOD_3, 0);
}

inline void local_under_two_tests() {
#ifdef SHARED_REGISTER
#ifdef FIRST_REGISTER
    constexpr int STORED = 0;
#endif
#endif
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TTI_SFPSTORE(STORED, 0, ADDR_MOD_3, 0);
}

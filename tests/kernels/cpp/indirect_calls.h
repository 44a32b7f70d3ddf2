// arch: wh
// A function that is padded at one call may still be reached by another name.
#define RUN(name) step_##name()
#define DEFINE_STORE(name, reg) \
    inline void name() { TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0); }
DEFINE_STORE(store_zero, 0)

inline void step_pasted() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

inline void step_aliased() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

inline void step_listed() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

inline void step_default() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

inline void step_in_default_argument() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

inline void step_in_lambda() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

constexpr auto other_name = step_aliased;
constexpr void (*STEPS[])() = {step_listed};
constexpr auto wrapped = [] { step_in_lambda(); };

template <void (*STEP)() = step_default>
inline void run_default() {
    STEP();
}

inline void run_argument(void (*step)() = step_in_default_argument) { step(); }

struct Scope {
    ~Scope() {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    }
};

struct Shape {
    virtual void finish() { TTI_SFPNOP; }
};

struct Bare : Shape {
    void finish() override {}
};

inline void padded() {
    step_pasted(), step_pasted;
    TTI_SFPNOP;
    step_aliased();
    TTI_SFPNOP;
    step_listed();
    TTI_SFPNOP;
    step_default();
    TTI_SFPNOP;
    step_in_default_argument();
    TTI_SFPNOP;
    step_in_lambda();
    TTI_SFPNOP;
}

inline void bare() {
    RUN(pasted);
    store_zero();
    other_name();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    STEPS[0]();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    run_default();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    run_argument();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    wrapped();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    {
        Scope scope;
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void overridden(Shape& shape) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    shape.finish();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

// arch: wh
// Constructors and destructors run without being called by name.
inline int store() {
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    return 0;
}

struct Opens { Opens() { store(); } };
struct Closes { ~Closes() { store(); } };
struct Pads { ~Pads() { TTI_SFPNOP; } };
struct FromNumber { FromNumber(int) { store(); } };
struct Copies {
    Copies() = default;
    Copies(const Copies&) { store(); }
};
struct OnOpens : Opens {};
struct HoldsCloses { Closes member; };
struct Initialises { int member = store(); };
template <class T> struct Holds { T member; };
struct Plain { int a = 1, b = 2; };
struct HoldsPlain : Plain { Plain member; };

inline void take_number(FromNumber) {}
inline void take_copy(Copies) {}
inline void take_closes(Closes) {}
inline void look_at(const Closes&) {}
inline Pads make_pads() {
    Pads pads;
    return pads;
}

inline void followed(int number) {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    take_number(1);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    FromNumber converted = number;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    static_cast<FromNumber>(number);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Closes{};
    Closes original;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    take_closes(original);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    Pads{};
    store();
}

inline void without_code() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    HoldsPlain derived;
    Holds<Plain> held;
    Plain several[2] = {};
    Copies defaulted;
    TTI_SFPNOP;
}

inline void beginnings(Copies copies, void* buffer) {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    OnOpens derived;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Initialises initialised;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Holds<Opens> held;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Opens several[2] = {};
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    static Opens once;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    take_copy(copies);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=uncertain:unsupported
    new (buffer) Opens;
    TTI_SFPNOP;
}

inline void endings() {
    {
        HoldsCloses holder;
        TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    }
    {
        Closes several[2];
        TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    }
    {
        const Closes& extended = Closes{};
        TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    }
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    look_at(Closes{});
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=uncertain:unresolved-call
    Pads returned = make_pads();
    store();
}

inline void local_class() {
    struct Guard { ~Guard() { store(); } };
    {
        Guard guard;
        TTI_SFPMULI(0x4000, 3, 0); // expect: wh=uncertain:unsupported
    }
    TTI_SFPNOP;
}

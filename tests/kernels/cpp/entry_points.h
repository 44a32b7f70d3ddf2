// arch: wh
// What a function that nobody calls may be handed, and what may change under it.
enum Plain { One = 1, Two = 2 };
enum Flags { Low = 1, High = 2 };
constexpr Flags BOTH = static_cast<Flags>(Low | High);

inline void holds_an_enumerator(Plain plain) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (plain == One || plain == Two) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
}

inline void holds_flags(Flags flags) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    if (flags == Low || flags == High) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (flags == Low) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
}

inline void may_overlap(bool& one, bool& other, int& number) {
    one = true, number = 0;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (one) TTI_SFPNOP;
    other = false;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
    if (one) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, 3, 0);
}

struct Status { volatile bool busy; bool wide; };
volatile bool ready;

inline void read_twice(volatile bool* flag, const bool* still, Status* status) {
    if (*flag) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (*flag) TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, 3, 0);
    if (ready) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (ready) TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, 3, 0);
    if (status->busy) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (status->busy) TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, 3, 0);
    if (*still && status->wide) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (*still && status->wide) TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, 3, 0);
}

template <class Anything>
inline void of_any_type(Anything thing) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    ++thing;
    TTI_SFPNOP;
}

inline void of_a_type_out_of_sight(Format format, Cursor cursor) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (format == 3) TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    cursor++;
    TTI_SFPNOP;
    {
        Guard guard;
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    }
    TTI_SFPNOP;
}

#define REPLACEABLE __attribute__((noinline, weak))
REPLACEABLE void by_attribute() { TTI_SFPNOP; }
[[gnu::weak]] void by_brackets() { TTI_SFPNOP; }
void by_declaration() __attribute__((weak));
void by_declaration() { TTI_SFPNOP; }
#pragma weak by_pragma
void by_pragma() { TTI_SFPNOP; }
__attribute__((noinline)) void strong() { TTI_SFPNOP; }

inline void the_linker_may_replace_them() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    by_attribute();
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    by_brackets();
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    by_declaration();
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-call
    by_pragma();
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    strong();
}

inline void what_is_not_followed_may_record(void (*step)()) {
    lltt::record(0, 1);
    TTI_SFPNOP;
    out_of_sight();
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    lltt::replay(0, 1);
    step();
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-replay
    lltt::replay(0, 1);
}

package peers;

import static java.lang.Math.max;
import static java.lang.Math.min;
import static peers.Flight.NO_CODE;
import static peers.Flight.NO_NUMBER;
import static peers.Flight.code;

/** The rules of flights.yaml as plain Java. With false below unknown below true, "and" is min and "or" is max. */
final class Rules {
    static final String[] NAMES = {
        "departure-time-valid", "arrival-time-valid", "known-origin", "plausible-distance", "plausible-air-time",
        "plausible-speed", "departed-flights-arrive", "laguardia-perimeter", "not-far-early", "long-haul-takes-time",
        "departs-within-an-hour", "arrives-within-an-hour", "not-cancelled", "aircraft-identified", "punctual-start-punctual-end",
        "little-lost-en-route", "mornings-leave-on-time", "summer-delays-bounded", "hubs-are-served", "short-hops-are-short",
    };
    static final int FIRST_BY_CARRIER = 10;
    static final int PROVED = 0, REFUTED = 1, UNKNOWN = 2, OUT_OF_SCOPE = 3, OUTCOMES = 4;

    private static final int F = 0, U = 1, T = 2;
    /** Indexed by 3 * when + expect. */
    private static final int[] OUTCOME = {
        OUT_OF_SCOPE, OUT_OF_SCOPE, OUT_OF_SCOPE, UNKNOWN, UNKNOWN, UNKNOWN, REFUTED, UNKNOWN, PROVED,
    };
    private static final long EWR = code("EWR"), JFK = code("JFK"), LGA = code("LGA"), DEN = code("DEN"),
        ATL = code("ATL"), ORD = code("ORD"), DFW = code("DFW");

    private Rules() {}

    static void judge(Flight f, long[] counts) {
        count(counts, 0, T, between(f.depTime, 1, 2400));
        count(counts, 1, T, between(f.arrTime, 1, 2400));
        count(counts, 2, T, oneOf(f.origin, EWR, JFK, LGA));
        count(counts, 3, T, between(f.distance, 80, 5000));
        count(counts, 4, truth(f.airTime != NO_NUMBER), between(f.airTime, 20, 700));
        count(counts, 5, T, f.airTime == NO_NUMBER ? U : atMost(f.distance, f.airTime * 10L));
        count(counts, 6, truth(f.depTime != NO_NUMBER), truth(f.arrTime != NO_NUMBER));
        count(counts, 7, is(f.origin, LGA), max(atMost(f.distance, 1500), is(f.dest, DEN)));
        count(counts, 8, T, T - atMost(f.depDelay, -21));
        count(counts, 9, T, max(atMost(f.distance, 2000), T - atMost(f.airTime, 240)));
        count(counts, 10, T, atMost(f.depDelay, 60));
        count(counts, 11, T, atMost(f.arrDelay, 60));
        count(counts, 12, T, truth(f.depTime != NO_NUMBER));
        count(counts, 13, T, truth(f.hasTailnum));
        count(counts, 14, atMost(f.depDelay, 0), atMost(f.arrDelay, 30));
        count(counts, 15, T, f.depDelay == NO_NUMBER ? U : atMost(f.arrDelay, f.depDelay + 45L));
        count(counts, 16, atMost(f.depTime, 899), atMost(f.depDelay, 15));
        count(counts, 17, between(f.month, 6, 8), atMost(f.arrDelay, 120));
        count(counts, 18, oneOf(f.dest, ATL, ORD, DFW), max(atMost(f.depDelay, 30), atMost(f.arrDelay, 30)));
        count(counts, 19, min(atMost(f.distance, 499), T - is(f.origin, JFK)), atMost(f.airTime, 100));
    }

    private static void count(long[] counts, int rule, int when, int expect) {
        counts[rule * OUTCOMES + OUTCOME[3 * when + expect]]++;
    }

    private static int truth(boolean condition) {
        return condition ? T : F;
    }

    private static int atMost(int value, long limit) {
        return value == NO_NUMBER ? U : truth(value <= limit);
    }

    private static int between(int value, int low, int high) {
        return value == NO_NUMBER ? U : truth(value >= low & value <= high);
    }

    private static int is(long code, long wanted) {
        return code == NO_CODE ? U : truth(code == wanted);
    }

    private static int oneOf(long code, long a, long b, long c) {
        return code == NO_CODE ? U : truth(code == a | code == b | code == c);
    }
}

package peers;

import static java.lang.Math.max;
import static java.lang.Math.min;
import static peers.Logic.*;

/** A flight, with the rules of flights.yaml. */
public final class Flight extends Row {
    private static final long EWR = code("EWR"), JFK = code("JFK"), LGA = code("LGA"), DEN = code("DEN"),
        ATL = code("ATL"), ORD = code("ORD"), DFW = code("DFW");

    public int month, depTime, depDelay, arrTime, arrDelay, airTime, distance;
    public long carrier, origin, dest;
    public boolean hasTailnum;

    void clear() {
        month = depTime = depDelay = arrTime = arrDelay = airTime = distance = NO_NUMBER;
        carrier = origin = dest = NO_CODE;
        hasTailnum = false;
    }

    @Override
    long group() {
        return carrier;
    }

    @Override
    void judge(long[] counts) {
        count(counts, 0, T, between(depTime, 1, 2400));
        count(counts, 1, T, between(arrTime, 1, 2400));
        count(counts, 2, T, oneOf(origin, EWR, JFK, LGA));
        count(counts, 3, T, between(distance, 80, 5000));
        count(counts, 4, truth(airTime != NO_NUMBER), between(airTime, 20, 700));
        count(counts, 5, T, airTime == NO_NUMBER ? U : atMost(distance, airTime * 10L));
        count(counts, 6, truth(depTime != NO_NUMBER), truth(arrTime != NO_NUMBER));
        count(counts, 7, is(origin, LGA), max(atMost(distance, 1500), is(dest, DEN)));
        count(counts, 8, T, T - atMost(depDelay, -21));
        count(counts, 9, T, max(atMost(distance, 2000), T - atMost(airTime, 240)));
        count(counts, 10, T, atMost(depDelay, 60));
        count(counts, 11, T, atMost(arrDelay, 60));
        count(counts, 12, T, truth(depTime != NO_NUMBER));
        count(counts, 13, T, truth(hasTailnum));
        count(counts, 14, atMost(depDelay, 0), atMost(arrDelay, 30));
        count(counts, 15, T, depDelay == NO_NUMBER ? U : atMost(arrDelay, depDelay + 45L));
        count(counts, 16, atMost(depTime, 899), atMost(depDelay, 15));
        count(counts, 17, between(month, 6, 8), atMost(arrDelay, 120));
        count(counts, 18, oneOf(dest, ATL, ORD, DFW), max(atMost(depDelay, 30), atMost(arrDelay, 30)));
        count(counts, 19, min(atMost(distance, 499), T - is(origin, JFK)), atMost(airTime, 100));
    }
}

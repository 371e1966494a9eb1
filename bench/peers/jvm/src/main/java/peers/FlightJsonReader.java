package peers;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;

/** A streaming read that takes keys in any order and makes no Strings. */
final class FlightJsonReader implements Reader {
    private static final long MONTH = Flight.code("month"), DEP_TIME = Flight.code("dep_time"),
        DEP_DELAY = Flight.code("dep_delay"), ARR_TIME = Flight.code("arr_time"), ARR_DELAY = Flight.code("arr_delay"),
        CARRIER = Flight.code("carrier"), TAILNUM = Flight.code("tailnum"), ORIGIN = Flight.code("origin"),
        DEST = Flight.code("dest"), AIR_TIME = Flight.code("air_time"), DISTANCE = Flight.code("distance");

    private final JSONReader.Context context = JSONFactory.createReadContext();
    private final Flight into = new Flight();

    @Override
    public Row read(byte[] value) {
        into.clear();
        try (JSONReader in = JSONReader.of(value, context)) {
            in.nextIfObjectStart();
            while (!in.nextIfObjectEnd()) {
                long key = in.readFieldNameHashCode();
                if (in.nextIfNull()) continue;
                if (key == MONTH) into.month = in.readInt32Value();
                else if (key == DEP_TIME) into.depTime = in.readInt32Value();
                else if (key == DEP_DELAY) into.depDelay = in.readInt32Value();
                else if (key == ARR_TIME) into.arrTime = in.readInt32Value();
                else if (key == ARR_DELAY) into.arrDelay = in.readInt32Value();
                else if (key == AIR_TIME) into.airTime = in.readInt32Value();
                else if (key == DISTANCE) into.distance = in.readInt32Value();
                else if (key == CARRIER) into.carrier = in.readValueHashCode();
                else if (key == ORIGIN) into.origin = in.readValueHashCode();
                else if (key == DEST) into.dest = in.readValueHashCode();
                else {
                    into.hasTailnum |= key == TAILNUM;
                    in.skipValue();
                }
            }
        }
        return into;
    }
}

package peers;

import java.io.IOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** A projection written out for the one writer schema, in which every field is a union of null and a value. */
final class FlightAvroReader implements Reader {
    private final Flight into = new Flight();
    private final byte[] code = new byte[Long.BYTES];
    private BinaryDecoder in;

    @Override
    public Row read(byte[] value) throws IOException {
        in = DecoderFactory.get().binaryDecoder(value, in);
        number(); // year
        into.month = number();
        number(); // day
        into.depTime = number();
        into.depDelay = number();
        into.arrTime = number();
        into.arrDelay = number();
        into.carrier = code();
        into.hasTailnum = in.readIndex() != 0;
        if (into.hasTailnum) {
            in.skipString();
        }
        number(); // flight
        into.origin = code();
        into.dest = code();
        into.airTime = number();
        into.distance = number();
        return into;
    }

    private int number() throws IOException {
        return in.readIndex() == 0 ? Flight.NO_NUMBER : in.readInt();
    }

    private long code() throws IOException {
        if (in.readIndex() == 0) {
            return Flight.NO_CODE;
        }
        int length = in.readInt();
        in.readFixed(code, 0, length);
        return Row.code(code, 0, length);
    }
}

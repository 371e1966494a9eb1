package peers;

import static peers.Row.code;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import java.time.OffsetDateTime;
import java.util.UUID;

/** Reads the id, the time and the amount of an order or a payment, and stops once it has them. One per thread. */
final class EventReader {
    private static final long ORDER_ID = code("order_id"), CREATED_AT = code("created_at"), PAID_AT = code("paid_at"),
        TOTAL = code("total"), AMOUNT = code("amount");

    private final JSONReader.Context context = JSONFactory.createReadContext();
    long high, low, time, cents;

    void read(byte[] value) {
        cents = Across.NO_AMOUNT;
        try (JSONReader in = JSONReader.of(value, context)) {
            in.nextIfObjectStart();
            for (int wanted = 3; wanted > 0 && !in.nextIfObjectEnd(); wanted--) {
                long key = in.readFieldNameHashCode();
                if (key == ORDER_ID) {
                    UUID id = in.readUUID();
                    high = id.getMostSignificantBits();
                    low = id.getLeastSignificantBits();
                } else if (key == CREATED_AT || key == PAID_AT) {
                    OffsetDateTime at = in.readOffsetDateTime();
                    time = at.toEpochSecond() * 1000 + at.getNano() / 1_000_000;
                } else if (key == TOTAL || key == AMOUNT) {
                    cents = Math.round(in.readDoubleValue() * 100);
                } else {
                    in.skipValue();
                    wanted++;
                }
            }
        }
    }
}

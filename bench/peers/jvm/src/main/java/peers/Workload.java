package peers;

/** A kind of record, with its rules. Those from firstGrouped on are counted for each group. */
enum Workload {
    FLIGHTS(Flight.class, 10,
        "departure-time-valid", "arrival-time-valid", "known-origin", "plausible-distance", "plausible-air-time",
        "plausible-speed", "departed-flights-arrive", "laguardia-perimeter", "not-far-early", "long-haul-takes-time",
        "departs-within-an-hour", "arrives-within-an-hour", "not-cancelled", "aircraft-identified", "punctual-start-punctual-end",
        "little-lost-en-route", "mornings-leave-on-time", "summer-delays-bounded", "hubs-are-served", "short-hops-are-short"),
    ORDERS(Order.class, 15,
        "id-is-a-uuid", "email-is-well-formed", "total-adds-up", "items-are-priced", "items-add-up",
        "items-differ", "known-status", "known-currency", "plausible-total", "plausible-tax",
        "shipped-after-created", "shipped-is-tracked", "note-fits-the-label", "created-since-launch", "customer-is-known",
        "ships-in-three-days", "seldom-cancelled", "customer-is-reachable", "large-orders-ship-free", "coupons-are-online");

    final Class<? extends Row> row;
    final int firstGrouped;
    final String[] rules;

    Workload(Class<? extends Row> row, int firstGrouped, String... rules) {
        this.row = row;
        this.firstGrouped = firstGrouped;
        this.rules = rules;
    }

    Reader reader(String format) {
        if (this == FLIGHTS) {
            return format.equals("avro") ? new FlightAvroReader() : new FlightJsonReader();
        }
        return switch (format) {
            case "avro" -> new OrderAvroReader();
            case "protobuf" -> new OrderProtobufReader();
            default -> new OrderJsonReader(format.equals("debezium"));
        };
    }
}

CREATE TABLE orders (
    id serial PRIMARY KEY,
    cents integer NOT NULL
);

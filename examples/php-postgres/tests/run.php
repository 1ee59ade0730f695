<?php

require __DIR__ . '/../src/orders.php';

function fail(string $message): never
{
    echo "FAIL: $message\n";
    exit(1);
}

// Like many test suites, this one starts by emptying a table.
$db = connect();
$db->exec('TRUNCATE orders');
$db->exec('INSERT INTO orders (cents) VALUES (250), (1000)');
if (revenue($db) !== 1250) {
    fail('the revenue is 1250, not ' . revenue($db));
}

try {
    connect('wrong');
    fail('the database took a wrong password');
} catch (PDOException) {
    echo "PASS\n";
}

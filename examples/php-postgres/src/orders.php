<?php

function connect(?string $password = null): PDO
{
    return new PDO('pgsql:host=' . getenv('DB_HOST') . ';dbname=shop', 'shop', $password ?? getenv('DB_PASSWORD'));
}

function revenue(PDO $db): int
{
    return $db->query('SELECT coalesce(sum(cents), 0) FROM orders')->fetchColumn();
}

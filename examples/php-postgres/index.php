<?php

require __DIR__ . '/src/orders.php';

echo 'Revenue in cents: ', revenue(connect()), "\n";

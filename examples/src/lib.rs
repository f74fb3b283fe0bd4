//! Types that the example operators share.

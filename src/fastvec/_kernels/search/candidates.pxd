# The rows that may yet be among one query's best k, each with bounds on its score. Equal bounds are an exact score.
# Rows arrive in the order of their ids, and rows of equal score keep that order.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

cdef enum:
    SHORT_LIST = 40  # Up to this length, comparing all pairs is quicker than a radix sort.

ctypedef struct Candidates:
    float* lower
    float* upper
    int32_t* ids
    int64_t count
    float threshold  # At least k of the rows so far score this much.
    float max_score  # No score is above this or below its negative. It is 1 for cosines.
    const int64_t* excluded  # In rising order.
    int64_t excluded_count
    const uint8_t* allowed  # Whether each row may be found, or NULL if all may.


cdef inline bint is_excluded(const Candidates* found, int64_t row) noexcept nogil:
    cdef const int64_t* place = found.excluded
    cdef int64_t size = found.excluded_count
    while size > 1:
        place += (place[size // 2] <= row) * (size // 2)
        size -= size // 2
    return size and place[0] == row


cdef inline void add_candidate(Candidates* found, int64_t row, float lower, float upper) noexcept nogil:
    found.lower[found.count], found.upper[found.count], found.ids[found.count] = lower, upper, row
    found.count += (found.allowed == NULL or found.allowed[row] != 0) and not is_excluded(found, row)


cdef inline float kth_largest_or_less(const float* values, int64_t count, int64_t k, float max_score) noexcept nogil:
    """A value that k of the values reach and few more do. Counting vectorises, where selecting would not."""
    cdef float low = -2 * max_score, high = 2 * max_score, middle
    cdef int32_t reaching
    cdef int64_t at
    cdef int _
    for _ in range(26):
        middle, reaching = (low + high) * <float>0.5, 0
        for at in range(count):
            reaching += values[at] >= middle
        if reaching < k:
            high = middle
        else:
            low = middle
            if reaching <= k + k // 16:
                break
    return low


cdef inline void prune(Candidates* found, int64_t k) noexcept nogil:
    """Raise the threshold, and drop the rows that cannot reach it."""
    cdef float* lower = found.lower
    cdef float* upper = found.upper
    cdef int32_t* ids = found.ids
    cdef int64_t at, kept = 0
    cdef float threshold, bound
    if found.count <= k:
        return
    threshold = kth_largest_or_less(lower, found.count, k, found.max_score)
    for at in range(found.count):
        bound = upper[at]
        lower[kept], upper[kept], ids[kept] = lower[at], bound, ids[at]
        kept += bound >= threshold
    found.count, found.threshold = kept, max(threshold, found.threshold)


cdef inline uint32_t falling_key(const float* score) noexcept nogil:
    """An integer that rises as the score falls."""
    cdef uint32_t bits
    memcpy(&bits, score, 4)
    return bits ^ (((bits >> 31) - 1) >> 1)


cdef inline void sort_by_rank(Candidates* found, int32_t* spare_ids) noexcept nogil:
    """Each row's place is the number of rows that go before it. No branch depends on the data."""
    cdef const float* scores = found.upper
    cdef int32_t count = found.count, at, other, place
    for at in range(count):
        place = 0
        for other in range(count):
            place += (scores[other] > scores[at]) | ((scores[other] == scores[at]) & (other < at))
        found.lower[place], spare_ids[place] = scores[at], found.ids[at]
    memcpy(found.upper, found.lower, 4 * count)
    memcpy(found.ids, spare_ids, 4 * count)


cdef inline void radix_sort(Candidates* found, int32_t* spare_ids) noexcept nogil:
    cdef uint32_t places[4][256]
    cdef uint32_t total, key
    cdef float* scores = found.upper
    cdef float* spare_scores = found.lower
    cdef int32_t* ids = found.ids
    cdef int64_t at
    cdef int digit
    memset(places, 0, sizeof(places))
    for at in range(found.count):
        key = falling_key(scores + at)
        for digit in range(4):
            places[digit][key >> 8 * digit & 255] += 1
    for digit in range(4):
        total = 0
        for at in range(256):
            places[digit][at], total = total, total + places[digit][at]
        for at in range(found.count):
            key = falling_key(scores + at) >> 8 * digit & 255
            spare_scores[places[digit][key]], spare_ids[places[digit][key]] = scores[at], ids[at]
            places[digit][key] += 1
        scores, spare_scores, ids, spare_ids = spare_scores, scores, spare_ids, ids
    memcpy(found.lower, found.upper, 4 * found.count)


cdef inline void keep_best(Candidates* found, int64_t k, int32_t* spare_ids) noexcept nogil:
    """Sort rows whose scores are all exact, and keep the first k."""
    if found.count <= SHORT_LIST:
        sort_by_rank(found, spare_ids)
    else:
        radix_sort(found, spare_ids)
    if found.count >= k:
        found.count, found.threshold = k, max(found.upper[k - 1], found.threshold)

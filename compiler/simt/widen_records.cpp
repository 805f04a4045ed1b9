// Records are moved whole, and shuffled to or from a vector for each field.
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/simt/lane_array.h"
#include "compiler/simt/records.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

class RecordAccess {
 public:
  RecordAccess(GangBuilder& gang, const RecordRun& run, unsigned row)
      : gang_(gang),
        ir_(gang.ir),
        run_(run),
        row_(row),
        first_(*run.accesses[0].first),
        type_(getLoadStoreType(&first_)),
        lanes_(gang.gang.lanes) {}

  // The parts of each access, one after another.
  Parts emit() {
    Value* whole = gang_.all(gang_.mask_for(first_, row_));
    if (!run_.is_array) {
      return gang_.choose(
          whole, [&] { return record_by_record(); }, [&] { return field_by_field(); });
    }
    Value* holds = gang_.holds(accessed_pointer(first_), row_);
    return gang_.choose(
        holds == ir_.getTrue() ? whole : ir_.CreateAnd(holds, whole),
        [&] { return isa<LoadInst>(first_) ? load() : store(); }, [&] { return field_by_field(); });
  }

 private:
  Value* address(unsigned column, unsigned element) {
    const int64_t index =
        int64_t{column} * lanes_ * run_.fields + element - run_.accesses[0].second;
    return ir_.CreateGEP(type_, gang_.base(accessed_pointer(first_), row_), ir_.getInt64(index));
  }

  Parts load() {
    // The last vector is moved back so as to end with the last element that some lane reads.
    const unsigned unread = run_.fields - 1 - *max_element(make_second_range(run_.accesses));
    const unsigned last = lanes_ * (run_.fields - 1);
    const Parts records = gang_.each_column([&](unsigned column) {
      SmallVector<Value*> vectors;
      for (unsigned start = 0; start <= last; start += lanes_) {
        vectors.push_back(ir_.CreateAlignedLoad(
            gang_.part_type(type_), address(column, start == last ? start - unread : start),
            Align(1)));
      }
      return concatenateVectors(ir_, vectors);
    });
    Parts results;
    for (const auto& [access, field] : run_.accesses) {
      SmallVector<int, 16> order = createStrideMask(field, run_.fields, lanes_);
      for (int& element : order) element += unsigned(element) >= last ? unread : 0;
      for (Value* column : records) results.push_back(ir_.CreateShuffleVector(column, order));
    }
    return results;
  }

  Parts store() {
    for (unsigned column = 0; column < gang_.gang.columns; ++column) {
      ir_.CreateAlignedStore(ir_.CreateShuffleVector(concatenateVectors(ir_, stored_fields(column)),
                                                     createInterleaveMask(lanes_, run_.fields)),
                             address(column, 0), Align(1));
    }
    return {};
  }

  // Swaps lanes and fields within each square of `fields` by `fields`, as x86's unpacking does.
  Parts transposed(Parts vectors) {
    const unsigned fields = run_.fields;
    for (unsigned round = 1; round < fields; round *= 2) {
      Parts next;
      for (unsigned index = 0; index < fields; ++index) {
        SmallVector<int> order;
        for (unsigned lane = 0; lane < lanes_; ++lane) {
          const unsigned within = lane % fields;
          order.push_back(lane - within + index % 2 * (fields / 2) + within / 2 +
                          within % 2 * lanes_);
        }
        next.push_back(
            ir_.CreateShuffleVector(vectors[index / 2], vectors[index / 2 + fields / 2], order));
      }
      vectors = next;
    }
    return vectors;
  }

  // Vector `i` holds the records of lanes `i`, `i + fields` and so on.
  Parts record_by_record() {
    const unsigned fields = run_.fields;
    const unsigned columns = gang_.gang.columns;
    const bool loads = isa<LoadInst>(first_);
    const LaneReader pointers =
        lane_reader(gang_, first_, accessed_pointer(first_), row_, LaneArray::in_memory);
    Parts results(loads ? run_.accesses.size() * columns : 0);
    for (unsigned column = 0; column < columns; ++column) {
      Parts vectors = loads ? Parts(fields) : transposed(stored_fields(column));
      for (auto [index, vector] : enumerate(vectors)) {
        Parts records;
        for (unsigned lane = 0; lane < lanes_; lane += fields) {
          Value* record =
              ir_.CreateGEP(type_, pointers(ir_.getInt64(column * lanes_ + lane + index)),
                            ir_.getInt64(-int64_t{run_.accesses[0].second}));
          if (loads) {
            records.push_back(
                ir_.CreateAlignedLoad(FixedVectorType::get(type_, fields), record, Align(1)));
          } else {
            ir_.CreateAlignedStore(
                ir_.CreateShuffleVector(vector, createSequentialMask(lane, fields, 0)), record,
                Align(1));
          }
        }
        if (loads) vector = records.size() > 1 ? concatenateVectors(ir_, records) : records[0];
      }
      if (!loads) continue;
      vectors = transposed(vectors);
      for (const auto& [index, access] : enumerate(run_.accesses)) {
        results[index * columns + column] = vectors[access.second];
      }
    }
    return results;
  }

  Parts stored_fields(unsigned column) {
    Parts fields(run_.fields);
    for (const auto& [access, field] : run_.accesses) {
      fields[field] = gang_.part(access->getOperand(0), row_, column);
    }
    return fields;
  }

  Parts field_by_field() {
    Parts results;
    for (const auto& [access, field] : run_.accesses) {
      results.append(widen_scattered(gang_, *access, row_));
    }
    return results;
  }

  GangBuilder& gang_;
  IRBuilder<>& ir_;
  const RecordRun& run_;
  unsigned row_;
  Instruction& first_;
  Type* type_;
  unsigned lanes_;
};

}  // namespace

void widen_records(GangBuilder& gang, const RecordRun& run) {
  if (!run.is_array) {
    gang.note(
        *run.accesses[0].first,
        "moves each thread's record by itself: neighbouring threads do not have neighbouring ones");
  }
  const unsigned columns = gang.gang.columns;
  for (unsigned row = 0; row < gang.rows_of(run.accesses[0].first); ++row) {
    const Parts results = RecordAccess(gang, run, row).emit();
    for (unsigned first = 0; first < results.size(); first += columns) {
      gang.define(run.accesses[first / columns].first, row,
                  {.parts = Parts(ArrayRef(results).slice(first, columns))});
    }
  }
}

}  // namespace booth

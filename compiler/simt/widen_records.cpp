// Arrays of small records: whole vectors are moved, and shuffled between records and fields.
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/simt/arrange_accesses.h"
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
      SmallVector<Value*> fields(run_.fields);
      for (const auto& [access, field] : run_.accesses)
        fields[field] = gang_.part(access->getOperand(0), row_, column);
      ir_.CreateAlignedStore(ir_.CreateShuffleVector(concatenateVectors(ir_, fields),
                                                     createInterleaveMask(lanes_, run_.fields)),
                             address(column, 0), Align(1));
    }
    return {};
  }

  Parts field_by_field() {
    Parts results;
    for (const auto& [access, field] : run_.accesses)
      results.append(widen_scattered(gang_, *access, row_));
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
